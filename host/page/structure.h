/* Adding, removing and moving the entries of a spec. After a failure the spec is fit only to be
 * destroyed, so these work on a copy. Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
#ifndef WFX_PAGE_STRUCTURE_H
#define WFX_PAGE_STRUCTURE_H

#include "host/graph/entry.h"
#include "host/graph/loader.h"

typedef struct wfx_position {
    const char *parent; /* the id of a group, or NULL for the chain itself */
    size_t index;       /* among its entries, after the change */
} wfx_position;

typedef struct wfx_addition {
    const char *effect;       /* a built-in one; a group starts with a gain in it */
    const wfx_loaded *plugin; /* in place of `effect`, or NULL */
    const char *path;         /* for wfx_required_file(), or NULL */
    wfx_position position;
} wfx_addition;

/* The file that an effect cannot do without, or NULL. `effect` may be NULL. */
const wfx_param *wfx_required_file(const wfx_descriptor *effect);

/* Where an entry runs, or NULL while it waits to be planned. */
const wfx_placement *wfx_placement_of(const wfx_plan *plan, const wfx_entry *entry);

/* Required keys get a harmless value; a matrix gets its size from `plan` and `inputs`, which are
 * those of the spec so far. At the top level, the entry goes before a crossover's filters. *id
 * lasts as long as the spec. */
wfx_status wfx_structure_add(wfx_graph_spec *spec, const wfx_plan *plan, uint32_t inputs,
                             const wfx_addition *addition, const char **id, wfx_error *err);

/* A preset cannot hold an empty group, so these two delete a group when its last entry leaves. */
wfx_status wfx_structure_remove(wfx_graph_spec *spec, const char *id, wfx_error *err);
wfx_status wfx_structure_move(wfx_graph_spec *spec, const char *id, wfx_position to,
                              wfx_error *err);

/* Refuses any of those changes among the filters of a crossover, where one click could remove a
 * tweeter's filter or mix the bands. `plan` is that of `old`. Errors: WFX_ERR_CONTENT. */
wfx_status wfx_structure_check_filters(const wfx_graph_spec *old, const wfx_plan *plan,
                                       const wfx_graph_spec *spec, wfx_error *err);

#endif

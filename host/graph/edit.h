/* ID.KEY=TEXT: which key of a spec it names, and what changing that key would mean. */
#ifndef WFX_GRAPH_EDIT_H
#define WFX_GRAPH_EDIT_H

#include "host/graph/keys.h"

typedef struct wfx_edit {
    wfx_entry *entry;
    size_t key; /* as keys.h numbers them */
    wfx_value value;
} wfx_edit;

/* Finds the key, and leaves the value empty. `form` is how a message says to write the assignment.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
wfx_status wfx_edit_find(wfx_graph_spec *spec, const char *assignment, const char *form,
                         wfx_edit *edit, wfx_error *err);

/* The same for ID.KEY alone. A message begins with that. */
wfx_status wfx_spec_find_key(wfx_graph_spec *spec, const char *key, wfx_edit *edit, wfx_error *err);

#define WFX_EDIT_FORM "ID.KEY=VALUE, such as gain.level=-3dB"

/* Reads ID.KEY=VALUE, and changes nothing. Release edit->value with wfx_value_clear(); after a
 * failure it is empty. A message begins with the assignment.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
wfx_status wfx_spec_parse_edit(wfx_graph_spec *spec, const char *assignment, wfx_edit *edit,
                               wfx_error *err);

/* Exchanges the edit's value with the entry's, so a second call undoes it. Automation stays. */
void wfx_edit_swap(wfx_edit *edit);

/* Applies ID.KEY=VALUE, which ends that key's automation. Errors: as wfx_spec_parse_edit(). */
wfx_status wfx_spec_assign(wfx_graph_spec *spec, const char *assignment, wfx_error *err);

/* The same on a new copy of the spec. On failure *out is NULL. */
wfx_status wfx_spec_edit(const wfx_graph_spec *spec, const char *assignment, wfx_graph_spec **out,
                         wfx_error *err);

#endif

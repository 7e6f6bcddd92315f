/* The preset that a chain under control was made from, and follows. */
#ifndef WFX_CONTROL_TARGET_H
#define WFX_CONTROL_TARGET_H

#include <limits.h>

#include "host/control/pedals.h"
#include "host/graph/spec.h"

/* Each text is empty if there is none. */
typedef struct wfx_target {
    wfx_spec_source source;
    char first_path[PATH_MAX]; /* of the preset that the source's overrides are meant for */
    char preset[PATH_MAX];     /* as it was typed */
    char path[PATH_MAX];       /* of its file */
    char name[NAME_MAX + 1];   /* with no folder or extension */
    wfx_graph_spec *loaded;    /* as it was read, or last saved */
    uint64_t loads;
    bool edited;
} wfx_target;

/* Copies the spec. Start it zeroed, and release it even after a failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_target_begin(wfx_target *target, wfx_spec_source source, const wfx_graph_spec *spec,
                            wfx_error *err);
void wfx_target_release(wfx_target *target);

/* Whether it follows this preset, by name or file. */
bool wfx_target_is(const wfx_target *target, const char *preset);

/* The first loads a preset, by name or file, into the processor. The second reads the target's own
 * file again. Errors: those of wfx_spec_create() and wfx_processor_load(). */
wfx_status wfx_target_load(wfx_target *target, wfx_processor *processor, const char *preset,
                           wfx_pedals pedals, wfx_error *err);
wfx_status wfx_target_reload(wfx_target *target, wfx_processor *processor, wfx_pedals pedals,
                             wfx_error *err);

/* The chain has been written to this file, overrides and all. */
void wfx_target_saved(wfx_target *target, const wfx_graph_spec *spec, const char *path);

/* As wfx_editor_return_to(), for a chain that is now `spec`. */
void wfx_target_return_to(wfx_target *target, const wfx_graph_spec *spec, const char *preset,
                          const char *path, const wfx_graph_spec *loaded);

#endif

/* A chain under control, which may be one side of an A/B, and the preset that it follows. */
#ifndef WFX_CONTROL_TARGET_H
#define WFX_CONTROL_TARGET_H

#include "host/base/listener.h"
#include "host/control/watch.h"
#include "host/graph/spec.h"

/* Start it with all that comes before the paths, which are empty. */
typedef struct wfx_target {
    const char *label; /* what its messages begin with */
    wfx_listener listener;
    wfx_spec_source source;
    wfx_watch watch;
    char first_path[PATH_MAX]; /* of the preset that the source's overrides are meant for */
    char loaded[PATH_MAX];     /* what wfx_target_load() last took */
    wfx_processor *processor;  /* while serving */
} wfx_target;

/* Watches the file that the chain was made from, if it was made from one. */
void wfx_target_begin(wfx_target *target, const char *preset_path);

/* Tells the listener how it went. */
void wfx_target_reload_if_saved(wfx_target *target);

/* Changes to a preset, by name or file, and watches that. It leaves in `line` what it did, or why
 * it failed. Errors: those of wfx_spec_create() and wfx_processor_load(). */
wfx_status wfx_target_load(wfx_target *target, const char *preset, wfx_error *line);

#endif

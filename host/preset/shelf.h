/* The presets that can be named: NAME.yaml in warpfx/presets under $XDG_CONFIG_HOME,
 * $XDG_DATA_HOME and each of $XDG_DATA_DIRS, then those built in. The first of a name hides the
 * rest. */
#ifndef WFX_PRESET_SHELF_H
#define WFX_PRESET_SHELF_H

#include <stddef.h>

#include <warpfx/status.h>

typedef struct wfx_shelved {
    char *name;
    char *path; /* NULL for a built-in preset */
} wfx_shelved;

typedef struct wfx_shelf {
    wfx_shelved *presets; /* sorted by name */
    size_t count;
} wfx_shelf;

/* Release it with wfx_shelf_release(), even after a failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_shelf_scan(wfx_shelf *out, wfx_error *err);
void wfx_shelf_release(wfx_shelf *shelf);

/* The file that a preset's name or path stands for; free() it. *out is NULL for a built-in
 * preset, and on failure. Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_shelf_find(const char *preset, char **out, wfx_error *err);

/* The YAML of the built-in preset of this name, hidden or not; NULL if there is none. */
const char *wfx_shelf_builtin(const char *name);

#endif

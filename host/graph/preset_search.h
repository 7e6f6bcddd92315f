/* The presets that can be named: NAME.yaml in warpfx/presets under $XDG_CONFIG_HOME,
 * $XDG_DATA_HOME and each of $XDG_DATA_DIRS, then those built in. The first of a name hides the
 * rest. */
#ifndef WFX_GRAPH_PRESET_SEARCH_H
#define WFX_GRAPH_PRESET_SEARCH_H

#include <stddef.h>

#include <warpfx/status.h>

typedef struct wfx_named_preset {
    char *name;
    char *path; /* NULL for a built-in preset */
} wfx_named_preset;

typedef struct wfx_preset_list {
    wfx_named_preset *presets; /* sorted by name */
    size_t count;
} wfx_preset_list;

/* Release it with wfx_preset_list_release(), even after a failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_preset_list_all(wfx_preset_list *out, wfx_error *err);
void wfx_preset_list_release(wfx_preset_list *list);

/* The file that a preset's name or path stands for; free() it. *out is NULL for a built-in
 * preset, and on failure. Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_preset_find(const char *preset, char **out, wfx_error *err);

/* The YAML of the built-in preset of this name, hidden or not; NULL if there is none. */
const char *wfx_preset_builtin(const char *name);

#endif

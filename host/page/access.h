/* What a chain from the page may read and run. Its files are in the library, and its plugins are
 * installed, or else the user has named them in some other way, as on the command line.
 * [main-thread] */
#ifndef WFX_PAGE_ACCESS_H
#define WFX_PAGE_ACCESS_H

#include <jansson.h>

#include "host/graph/entry.h"
#include "host/graph/loader.h"
#include "host/page/library.h"

typedef struct wfx_access {
    const wfx_library *library;
    json_t *trusted; /* its keys are real paths */
} wfx_access;

/* It trusts the built-in effects' default files. Release it with wfx_access_release(). */
wfx_access wfx_access_for(const wfx_library *library);
void wfx_access_release(wfx_access *policy);

/* Trusts the files and plugins of a chain that is playing, from now on. */
void wfx_access_trust(wfx_access *policy, const wfx_graph_spec *spec);

/* Checks every file of a chain, and those that these name in turn. Errors: WFX_ERR_FILE. */
wfx_status wfx_access_check(const wfx_access *policy, const wfx_graph_spec *spec, wfx_error *err);

/* Loads a plugin that is installed or trusted, and refuses any other. `folder` is as in wfx_loader.
 * Errors: WFX_ERR_FILE, and those of the loader. */
wfx_status wfx_access_load_plugin(const wfx_access *policy, const wfx_loader *loader,
                                  const char *const *chosen, const char *folder,
                                  const wfx_loaded **out, wfx_error *err);

/* Reads a preset and checks it. A plugin is checked before any of its code has run.
 * Errors: WFX_ERR_FILE, and those of wfx_spec_create(). */
wfx_status wfx_access_check_preset(const wfx_access *policy, const char *preset, wfx_error *err);

#endif

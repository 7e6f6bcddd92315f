/* Every kind of plugin, as a chain names it. */
#ifndef WFX_PLUGINS_PLUGINS_H
#define WFX_PLUGINS_PLUGINS_H

#include "host/graph/loader.h"
#include "host/plugins/format.h"

/* How the refusal of an instrument or a meter ends. */
#define WFX_ONLY_EFFECTS "a chain takes only effects"

/* For wfx_spec_source. A plugin is loaded once, and stays until the process ends. */
extern const wfx_loader wfx_plugin_loaders[];

/* Names the first selector of everything that a loader with a name has installed. It runs no
 * plugin's code. */
void wfx_plugins_search(const wfx_loader *loader, wfx_plugin_found *found, void *context);

/* The file or folder behind a first selector. It runs no plugin's code. */
void wfx_plugins_locate(const wfx_loader *loader, const char *selector, char path[static PATH_MAX]);

/* Names each plugin behind a first selector, in this process. Errors: WFX_ERR_FILE,
 * WFX_ERR_CONTENT. */
wfx_status wfx_plugins_expand(const wfx_loader *loader, const char *selector,
                              wfx_plugin_found *found, void *context, wfx_error *err);

/* What its format says of a plugin; NULL for a native one. */
const wfx_plugin_info *wfx_plugin_info_of(const wfx_loaded *plugin);

/* Reports which plugin it is, where its code is, and what the preset or state among its `values`
 * holds. What cannot be read is left for open() to refuse. */
void wfx_plugin_trace(const wfx_loaded *plugin, const wfx_value *values, const wfx_tracer *tracer);

/* For a process that only describes plugins: they get just enough settling to report their latency,
 * and their threads are waited for only so long. Call it before any is opened. */
void wfx_plugins_describe_only(double wait_seconds);

/* Has `hook` called before each plugin is loaded into this process. Call it before any is. */
void wfx_plugins_on_load(void (*hook)(void));

/* Ends the spare children and waits for them, which would otherwise end just after the process. */
void wfx_plugins_end_children(void);

#endif

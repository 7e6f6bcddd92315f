/* Matches the keys that a user types to a plugin's controls. */
#ifndef WFX_GRAPH_CONTROLS_H
#define WFX_GRAPH_CONTROLS_H

#include "host/graph/loader.h"

/* A key with this prefix always means the plugin's control, and never a key of the host. */
#define WFX_PORT_PREFIX "port."

/* Writes a name in lower case, with one _ for each run of what is not an ASCII letter or digit:
 * "Delay (Seconds)" becomes "delay_seconds". */
void wfx_control_key(const char *name, char *key, size_t size);

/* Whether the key is one of wfx_host_params, or `effect`, which names an entry in YAML. */
bool wfx_key_is_reserved(const char *key);

/* Whether the host or the loader would take this key, so that a control needs the prefix. */
bool wfx_control_is_hidden(const wfx_loaded *plugin, const char *key);

/* Counts the parameters that a key fits best, and gives the first two. */
size_t wfx_control_find(const wfx_loaded *plugin, const char *key, size_t found[static 2]);

/* Refuses a key that is a selector, or that fits several controls. Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_control_check(const wfx_loaded *plugin, const char *key, wfx_error *err);

/* wfx_value_parse() for one of the plugin's parameters or of wfx_host_params. */
wfx_status wfx_control_parse(const wfx_loaded *plugin, const wfx_param *param, const char *text,
                             wfx_value *value, wfx_error *err);

/* Reads host.latency: frames, or a time with its unit. Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
wfx_status wfx_latency_parse(const char *text, uint32_t rate_hz, uint32_t *frames, wfx_error *err);

#endif

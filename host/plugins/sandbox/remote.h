/* A plugin whose code is loaded only in child processes. It keeps one child spare, so describing,
 * probing and then running it take one process in all. [set-up, any thread] */
#ifndef WFX_PLUGINS_SANDBOX_REMOTE_H
#define WFX_PLUGINS_SANDBOX_REMOTE_H

#include "host/plugins/sandbox/child.h"

typedef struct wfx_remote wfx_remote;

/* The selectors' texts are borrowed for as long as it lasts. NULL if memory ran out. */
wfx_remote *wfx_remote_create(const wfx_format *format, const char *const *selectors);

/* As the format's describe(). The description's format can then only parse() and trace(). */
wfx_status wfx_remote_describe(wfx_remote *self, wfx_plugin_info *info, wfx_error *err);

/* A child that has the plugin loaded. On failure *out is NULL. `cancelled` may be NULL.
 * Errors: those of describe() and of wfx_child_spawn(). */
wfx_status wfx_remote_take(wfx_remote *self, const wfx_plugin_info *info,
                           const atomic_bool *cancelled, wfx_child **out, wfx_error *err);

/* Takes over a child that runs no instance, or has been killed. Accepts NULL. */
void wfx_remote_give_back(wfx_remote *self, wfx_child *child);

/* As wfx_adapter_probe(), in a child of the adapted plugin's `remote`. */
wfx_status wfx_remote_probe(wfx_adapted *adapted, const wfx_host *host, wfx_error *err);

/* Each accepts NULL. */
void wfx_remote_end_spare(wfx_remote *self);
void wfx_remote_destroy(wfx_remote *self);

#endif

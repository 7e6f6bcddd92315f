/* Opens a hosted plugin for a stream: its channels, blocks, settings, latency and tail. */
#ifndef WFX_PLUGINS_ADAPTER_H
#define WFX_PLUGINS_ADAPTER_H

#include "host/plugins/adapter_path.h"

/* The functions of every hosted effect but open(), to be copied into a wfx_hosted. */
extern const wfx_descriptor wfx_adapter;

/* wfx_adapter_probe(), or the same in a child process. */
typedef wfx_status wfx_prober(wfx_adapted *adapted, const wfx_host *host, wfx_error *err);

/* As a descriptor's open(), for a plugin with the same controls as the opening's. */
wfx_status wfx_adapter_open(wfx_hosted *hosted, wfx_prober *probe, const wfx_opening *opening,
                            void **effect, wfx_shape *shape, wfx_error *err);

#endif

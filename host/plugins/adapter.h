/* Opens a hosted plugin for a stream: its channels, blocks, settings, latency and tail. */
#ifndef WFX_PLUGINS_ADAPTER_H
#define WFX_PLUGINS_ADAPTER_H

#include <warpfx/plugin.h>

/* The functions of every hosted effect, to be copied into a wfx_hosted. */
extern const wfx_descriptor wfx_adapter;

#endif

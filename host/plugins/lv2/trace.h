/* What an LV2 plugin's sound depends on: its bundle, its binary, and a state with its files. */
#ifndef WFX_PLUGINS_LV2_TRACE_H
#define WFX_PLUGINS_LV2_TRACE_H

#include "host/plugins/format.h"

void wfx_lv2_trace(const wfx_plugin_info *info, const char *preset, const char *state_path,
                   const wfx_tracer *tracer);

#endif

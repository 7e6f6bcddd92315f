/* What running plugins need of the control thread. [control-thread] */
#ifndef WFX_API_PLUGIN_REQUESTS_H
#define WFX_API_PLUGIN_REQUESTS_H

#include "host/api/processor_state.h"

/* Runs the main-thread work that each plugin has requested. A plugin whose latency has changed is
 * reopened with its current values, so that the plan has the new latency. If that fails, or the
 * sound `has_ended`, the user gets a warning. */
void wfx_serve_plugins(wfx_processor *self, bool has_ended);

#endif

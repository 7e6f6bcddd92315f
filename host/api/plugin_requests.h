/* What running plugins need of the control thread. [control-thread] */
#ifndef WFX_API_PLUGIN_REQUESTS_H
#define WFX_API_PLUGIN_REQUESTS_H

#include "host/api/processor_state.h"

/* Gives each plugin the turn that it has asked for. One whose latency has moved is opened anew with
 * its present keys, so that the plan has the new one; failing that, or if the sound `has_ended`,
 * the user is warned. */
void wfx_serve_plugins(wfx_processor *self, bool has_ended);

#endif

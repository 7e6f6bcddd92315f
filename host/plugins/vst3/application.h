/* The host as a VST3 plugin sees it: a name, and the messages that a processor and its controller
 * send to each other. [any thread] */
#ifndef WFX_PLUGINS_VST3_APPLICATION_H
#define WFX_PLUGINS_VST3_APPLICATION_H

#include "host/plugins/vst3/api.h"

struct v3_funknown **wfx_vst3_application(void);

#endif

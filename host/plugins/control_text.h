/* Values in a plugin's own terms: a gain in dB, or what the plugin shows, such as 5ms. [set-up] */
#ifndef WFX_PLUGINS_CONTROL_TEXT_H
#define WFX_PLUGINS_CONTROL_TEXT_H

#include "host/plugins/format.h"

/* As parse() in wfx_loaded. */
wfx_status wfx_control_text_parse(const wfx_plugin_info *info, size_t index, const wfx_param *param,
                                  const char *text, double *number, wfx_error *err);

#endif

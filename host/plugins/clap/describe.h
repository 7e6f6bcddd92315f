/* What a CLAP plugin is like, learnt from an instance that is never activated. */
#ifndef WFX_PLUGINS_CLAP_DESCRIBE_H
#define WFX_PLUGINS_CLAP_DESCRIBE_H

#include "host/plugins/format.h"

/* As in wfx_format. A control's `id` is its parameter's. */
wfx_status wfx_clap_describe(const char *const *selectors, wfx_plugin_info *info, wfx_error *err);
wfx_status wfx_clap_parse(const wfx_plugin_info *info, size_t index, const char *text,
                          double *number, wfx_error *err);

#endif

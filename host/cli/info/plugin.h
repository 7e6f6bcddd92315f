/* warpfx info PLUGIN. */
#ifndef WFX_CLI_INFO_PLUGIN_H
#define WFX_CLI_INFO_PLUGIN_H

#include "host/cli/options.h"

/* Whether the first of `info`'s operands names a plugin. */
bool cli_plugin_is_meant(const char *word);

/* Errors: those of wfx_spec_create(), and WFX_ERR_CONTENT if the plugin crashes or hangs. */
wfx_status cli_plugin_show(const cli_line *line, wfx_error *err);

#endif

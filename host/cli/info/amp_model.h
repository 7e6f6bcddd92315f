/* warpfx info FILE.nam. */
#ifndef WFX_CLI_INFO_AMP_MODEL_H
#define WFX_CLI_INFO_AMP_MODEL_H

#include <stdbool.h>

#include <warpfx/status.h>

bool cli_amp_model_is_meant(const char *path);

/* Errors: those of wfx_nam_read(), for any of the file's sizes. */
wfx_status cli_amp_model_show(const char *path, bool as_json, wfx_error *err);

#endif

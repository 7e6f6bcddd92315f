/* The options of `render` and `batch` that finish a file: its loudness, its tags and its range. */
#ifndef WFX_CLI_DELIVERY_H
#define WFX_CLI_DELIVERY_H

#include <jansson.h>

#include "host/cli/options.h"
#include "host/render/loudness.h"

#define DELIVERY_OPTIONS                                                                 \
    (OPTION_BIT(OPTION_LOUDNESS) | OPTION_BIT(OPTION_CEILING) | OPTION_BIT(OPTION_TAG) | \
     OPTION_BIT(OPTION_START) | OPTION_BIT(OPTION_LENGTH))

/* Errors of these three: WFX_ERR_ARGUMENT. The tags borrow from the line. */
wfx_status cli_loudness_target(const cli_line *line, wfx_loudness_target *out, wfx_error *err);
wfx_status cli_tag_settings(const cli_line *line, wfx_tag_settings *out, wfx_error *err);
wfx_status cli_time_range(const cli_line *line, wfx_time_range *out, wfx_error *err);

/* "-16.0 LUFS, true peak -1.1 dB, after a gain of +5.2 dB and up to 3.1 dB of limiting" */
wfx_phrase cli_loudness_phrase(const wfx_loudness_result *result);

/* Sets `lufs`, `true_peak_db`, `gain_db` and `limiting_db`. */
void cli_loudness_describe(const wfx_loudness_result *result, json_t *object);

#endif

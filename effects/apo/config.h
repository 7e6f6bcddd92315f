/* A configuration while it is read: what its commands have selected so far, and the commands that
 * choose, copy, delay and convolve channels. [set-up] */
#ifndef WFX_APO_CONFIG_H
#define WFX_APO_CONFIG_H

#include "effects/apo/channel_names.h"
#include "effects/apo/members.h"
#include "effects/apo/survey.h"

typedef struct wfx_apo_line {
    const char *path;
    size_t number;
    wfx_scanner *rest; /* after the command's colon */
} wfx_apo_line;

typedef struct wfx_apo_config {
    wfx_members *members;
    uint32_t rate_hz;
    wfx_survey survey;
    wfx_channel_names names;
    bool *selected;       /* by channel, virtual ones too */
    wfx_cascade *cascade; /* of the selected channels; NULL until it is needed */
    bool routes;
    bool told_of_lacking, told_of_constant;
} wfx_apo_config;

/* The size of `selected`. */
static inline size_t wfx_apo_max_channels(const wfx_apo_config *config)
{
    return config->names.real_count + (size_t)WFX_MAX_VIRTUAL_CHANNELS;
}

/* Errors, here and below: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_apo_select(wfx_apo_config *config, wfx_apo_line line, wfx_error *err);
wfx_status wfx_apo_copy(wfx_apo_config *config, wfx_apo_line line, wfx_error *err);
wfx_status wfx_apo_delay(wfx_apo_config *config, wfx_apo_line line, wfx_error *err);
wfx_status wfx_apo_convolve(wfx_apo_config *config, wfx_apo_line line, wfx_error *err);

/* Finds the file that the line names. free() *path, even after a failure. */
wfx_status wfx_apo_find_named_file(wfx_apo_config *config, wfx_apo_line line, char **path,
                                   wfx_apo_file **file, wfx_error *err);

#endif

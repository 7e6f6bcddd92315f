/* What warpfx offers an LV2 instance. */
#ifndef WFX_PLUGINS_LV2_FEATURES_H
#define WFX_PLUGINS_LV2_FEATURES_H

#include <limits.h>
#include <lv2/log/log.h>
#include <lv2/options/options.h>
#include <lv2/state/state.h>
#include <lv2/worker/worker.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { WFX_LV2_FEATURE_COUNT = 17, WFX_LV2_OPTION_COUNT = 5 };

/* The values of the options. */
typedef struct wfx_lv2_options {
    float rate_hz;
    int32_t min_block_frames, max_block_frames; /* if equal, fixed blocks are promised */
    int32_t event_bytes;
} wfx_lv2_options;

/* It has pointers into itself, so do not move it. */
typedef struct wfx_lv2_features {
    const LV2_Feature *list[WFX_LV2_FEATURE_COUNT + 1];
    LV2_Feature features[WFX_LV2_FEATURE_COUNT];
    wfx_lv2_options terms;
    LV2_Options_Option options[WFX_LV2_OPTION_COUNT + 1];

    LV2_Log_Log log;
    atomic_bool listening;  /* until the plugin logs an error or a warning; the rest is dropped */
    char logged_error[512]; /* that message, in brackets after a space; or empty */

    LV2_State_Make_Path make_path;
    char scratch_folder[PATH_MAX]; /* empty until the plugin asks for a path */
} wfx_lv2_features;

bool wfx_lv2_gives_feature(const char *uri);
bool wfx_lv2_gives_option(const char *uri);

void wfx_lv2_features_init(wfx_lv2_features *features, wfx_lv2_options terms,
                           LV2_Worker_Schedule *schedule);

/* Clears the recorded error message, and records the next one that the plugin logs. [set-up] */
void wfx_lv2_features_listen(wfx_lv2_features *features);

/* Removes the files that the plugin made. Accepts zeroed features. */
void wfx_lv2_features_release(wfx_lv2_features *features);

#endif

/* Brings a render to a loudness, under a ceiling for its true peaks. The chain runs once, and the
 * writers hold its sound. Passes over that then find the gain, and write the files. */
#ifndef WFX_RENDER_LOUDNESS_H
#define WFX_RENDER_LOUDNESS_H

#include <warpfx/warpfx.h>

#include "host/io/writer.h"

enum { WFX_MAX_LIMITING_DB = 12 };

/* All zero leaves the level to the writers. */
typedef struct wfx_loudness_target {
    bool has_ceiling, has_lufs; /* the second needs the first */
    double ceiling_db, lufs;
} wfx_loudness_target;

typedef struct wfx_loudness_result {
    double lufs, true_peak_db; /* of the file as it decodes; minus infinity for silence */
    double gain_db, limiting_db;
} wfx_loudness_result;

typedef struct wfx_loudness_job {
    const wfx_outputs *outputs; /* that hold their whole sound */
    wfx_loudness_target target;
    wfx_context *shared;
    bool in_float64;
    wfx_listener listener;

    /* Called often, with an estimate of the share of the work that is done; false cancels it. */
    bool (*progress)(void *context, double share);
    void *context;
} wfx_loudness_job;

/* Writes every file, and gives a result for each. The first one's loudness sets the gain of all,
 * unless it is silent, and each has a limiter of its own. Errors: WFX_ERR_CONTENT if a file would
 * need too much limiting, WFX_ERR_CANCELLED, WFX_ERR_MEMORY, and those of the writer. */
wfx_status wfx_loudness_deliver(const wfx_loudness_job *job, wfx_loudness_result *results,
                                wfx_error *err);

#endif

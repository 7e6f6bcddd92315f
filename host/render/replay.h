/* One pass over the sound that a writer holds: through a gain and the limiter, into a meter, and
 * perhaps into the file. */
#ifndef WFX_RENDER_REPLAY_H
#define WFX_RENDER_REPLAY_H

#include <warpfx/warpfx.h>

#include "host/io/writer.h"
#include "host/render/levels.h"

typedef struct wfx_replay {
    wfx_writer *writer;
    wfx_held_sound sound;
    wfx_context *shared;
    bool in_float64; /* the limiter takes its reference path */

    double gain_db;
    bool limits;
    double ceiling_db;
    bool writes; /* the whole file, anew */

    /* Called after each chunk, with the share of the pass that is done; false cancels it. */
    bool (*progress)(void *context, double share);
    void *context;
} wfx_replay;

/* Errors: WFX_ERR_CANCELLED, WFX_ERR_MEMORY, and those of the writer. */
wfx_status wfx_replay_run(const wfx_replay *replay, wfx_levels *out, wfx_error *err);

/* Decodes what a pass wrote. Errors: WFX_ERR_CANCELLED, and those of a decoder. */
wfx_status wfx_replay_measure_file(const wfx_replay *replay, wfx_levels *out, wfx_error *err);

#endif

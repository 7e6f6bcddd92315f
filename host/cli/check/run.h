/* One path of an open effect, started outside any chain and fed in calls of chosen sizes. */
#ifndef WFX_CLI_CHECK_RUN_H
#define WFX_CLI_CHECK_RUN_H

#include "host/graph/instance.h"

typedef struct cli_run {
    /* The caller sets these, and zeroes the rest. */
    const wfx_instance *instance;
    wfx_domain domain;
    wfx_setup setup; /* but for its stage; max_frames is rounded up to whole blocks */

    const wfx_path *path;
    void *state;
    wfx_bus buses[2];           /* in and out, in host memory */
    wfx_gpu_buffer *buffers[2]; /* their copies on the GPU */
} cli_run;

/* The input channels, including those of the side chain. */
static inline uint32_t cli_run_inputs(const wfx_instance *instance)
{
    return instance->open->opening.input.channels + instance->open->opening.sidechain_channels;
}

/* Call cli_run_stop() even after a failure. Errors: the path's, and WFX_ERR_MEMORY. */
wfx_status cli_run_start(cli_run *run, wfx_error *err);

/* Fills `out` from `in`, both float64 and `frames` long. Calls have sizes and offsets drawn from
 * *seed; if that is NULL, all are the longest. Errors: the path's. */
wfx_status cli_run_play(cli_run *run, wfx_bus in, wfx_bus out, size_t frames, uint64_t *seed,
                        wfx_error *err);

void cli_run_stop(cli_run *run);

#endif

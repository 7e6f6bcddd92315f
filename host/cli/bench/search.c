#include "host/cli/bench/search.h"

#include <warpfx/limits.h>

#include "host/cli/phrases.h"
#include "host/cli/signals.h"

/* An overloaded chain is late in every try, whereas a busy machine is late only now and then. */
enum { TRIES = 3, BLOCKS_PER_ALLOWED_LATE = 500 };
static const double max_stretch = 1.05; /* of the wall time, by xruns */

/* Trials cannot tell counts apart that are nearer than one part in this many. */
enum { RESOLUTION = 32 };

static bool kept_up(const bench_trial *trial, const bench_result *result)
{
    return result->times.count == trial->blocks && result->late_blocks <= trial->max_late_blocks &&
           (!result->xruns || result->wall_seconds <= max_stretch * result->audio_seconds);
}

/* Replaces *best if the trial's channels keep up. Errors: WFX_ERR_CONTENT if they do not. */
static wfx_status try_channels(bench_trial *trial, bench_result *best, wfx_error *err)
{
    bench_result result;
    for (int i = 0; i < TRIES && !cli_signals_pending(); i++) {
        const wfx_status status = bench_trial_run(trial, &result, err);
        /* Only the first trial prints the messages of the set-up. */
        trial->request.listener = NULL;
        if (status != WFX_OK)
            return status;
        if (kept_up(trial, &result)) {
            *best = result;
            return WFX_OK;
        }
    }
    return wfx_fail(err, WFX_ERR_CONTENT, "too slow for this block size and latency budget");
}

wfx_status bench_search(const bench_trial *first, bench_result *best, wfx_error *err)
{
    const wfx_listener listener = *first->request.listener;
    bench_trial trial = *first;
    trial.hides_progress = true;
    trial.max_late_blocks =
        trial.blocks < BLOCKS_PER_ALLOWED_LATE ? 1 : trial.blocks / BLOCKS_PER_ALLOWED_LATE;

    const uint32_t untried = WFX_MAX_CHANNELS + 1;
    uint32_t passed = 0, failed = untried, *channels = &trial.request.input.channels;
    while (failed - passed > 1 && failed - passed > passed / RESOLUTION) {
        const wfx_status status = try_channels(&trial, best, err);
        if (cli_signals_pending())
            return passed ? WFX_OK : cli_signals_check(err);
        if (status != WFX_OK && status != WFX_ERR_CONTENT && status != WFX_ERR_MEMORY)
            return status;
        wfx_tell(listener, WFX_NOTE, "%s: %s", cli_count(*channels, "channel").text,
                 status == WFX_OK ? "kept up" : err->message);
        *(status == WFX_OK ? &passed : &failed) = *channels;

        if (failed != untried)
            *channels = (passed + failed) / 2;
        else
            *channels = 2 * passed < WFX_MAX_CHANNELS ? 2 * passed : WFX_MAX_CHANNELS;
    }
    return passed ? WFX_OK
                  : wfx_fail(err, WFX_ERR_CONTENT, "not even 1 channel runs: %s", err->message);
}

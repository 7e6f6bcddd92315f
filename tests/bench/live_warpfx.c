/* warpfx's live engine on the CPU, under the live benchmark. It takes no settings. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "effects/builtin.h"
#include "host/engine/live.h"
#include "tests/bench/live_harness.h"

static wfx_live *live;
static wfx_bus block_shape;

void convolver_start(const live_job *job)
{
    char *ir_word = NULL;
    if (asprintf(&ir_word, "ir=%s", job->ir_path) < 0)
        errx(EXIT_FAILURE, "out of memory");
    const char *const words[] = {"convolve", ir_word};
    const wfx_spec_source source = {
        .effects = wfx_builtin_effects, .words = words, .word_count = 2};
    const wfx_live_options options = {
        .input = {.rate_hz = job->rate_hz, .channels = job->channels},
        .timing = {.callback_frames = BLOCK_FRAMES,
                   .steady = true,
                   .budget_frames = WFX_NO_BUDGET,
                   .sync = !job->paced,
                   .overload = true,
                   .priority = job->priority},
        .fade_frames = 1,
        .backend = WFX_BACKEND_CPU,
    };

    wfx_graph_spec *spec = NULL;
    wfx_error error;
    if (wfx_spec_create(&source, &spec, &error) != WFX_OK ||
        wfx_live_create(spec, &options, &live, &error) != WFX_OK)
        errx(EXIT_FAILURE, "%s", error.message);
    free(ir_word);
    block_shape =
        (wfx_bus){.domain = WFX_DOMAIN_F32, .channels = job->channels, .stride = BLOCK_FRAMES};
}

void convolver_process(float *in, float *out)
{
    wfx_bus from = block_shape;
    wfx_bus to = block_shape;
    from.f32 = in;
    to.f32 = out;
    wfx_live_process(live, from, to, BLOCK_FRAMES);
}

uint64_t convolver_late_blocks(void)
{
    return wfx_live_poll(live).late_blocks;
}

void convolver_stop(void)
{
    wfx_live_destroy(live);
}

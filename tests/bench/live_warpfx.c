/* warpfx's live engine on the CPU, under the live benchmark. It takes no settings. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <warpfx/warpfx.h>

#include "kernels/cpu/simd.h"
#include "tests/bench/live_harness.h"

static wfx_processor *live;
static wfx_bus block_shape;

static void must(wfx_status status)
{
    if (status != WFX_OK)
        errx(EXIT_FAILURE, "%s", wfx_last_error());
}

void convolver_start(const live_job *job)
{
    wfx_simd_limit(WFX_SIMD_AVX2);
    char *ir_word = NULL;
    if (asprintf(&ir_word, "ir=%s", job->ir_path) < 0)
        errx(EXIT_FAILURE, "out of memory");
    char priority[16];
    snprintf(priority, sizeof priority, "%d", job->priority);
    wfx_config *config;
    must(wfx_config_create(&config));
    must(wfx_config_add_words(config, (const char *[]){"convolve", ir_word, NULL}));
    must(wfx_config_set(config, "backend", "cpu"));
    must(wfx_config_set(config, "steady", "on"));
    must(wfx_config_set(config, "sync", job->paced ? "off" : "on"));
    must(wfx_config_set(config, "overload", "on"));
    must(wfx_config_set(config, "priority", priority));
    must(wfx_processor_create_realtime(config, job->rate_hz, job->channels, BLOCK_FRAMES, &live));
    wfx_config_destroy(config);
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
    must(wfx_processor_process_bus(live, from, to, BLOCK_FRAMES));
}

uint64_t convolver_late_blocks(void)
{
    uint64_t late_blocks;
    must(wfx_processor_get(live, WFX_FIGURE_LATE_BLOCKS, &late_blocks));
    return late_blocks;
}

void convolver_stop(void)
{
    wfx_processor_destroy(live);
}

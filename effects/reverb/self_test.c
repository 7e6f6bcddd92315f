/* The known-answer test of kernels/gpu/network.cl. */
#include "effects/common/self_test.h"
#include "effects/reverb/paths.h"
#include "kernels/gpu/programs.h"

static const wfx_test_glide glides[] = {{WFX_REVERB_DECAY, 0.1, 400},
                                        {WFX_REVERB_PREDELAY, 1, 400},
                                        {WFX_REVERB_WIDTH, 0.2, 400},
                                        {WFX_REVERB_MODULATION, 0.3, 400},
                                        {WFX_REVERB_EARLY, -20, 400}};

/* A small room, so that the sound goes round it several times. The lines shape the kernel's tile.
 */
static wfx_status run(const wfx_host *host, wfx_gpu *gpu, double *residual_db, wfx_error *err)
{
    channel_pair stereo = {{0, 1}, {0, 1}, 2, 0};
    wfx_status status = WFX_OK;
    for (uint32_t lines = NETWORK_MIN_LINES; lines <= NETWORK_MAX_LINES && status == WFX_OK;
         lines *= 4) {
        const wfx_reverb reverb = {.rate_hz = 48000,
                                   .pairs = 1,
                                   .channels = &stereo,
                                   .lines = lines,
                                   .size_frames = 300,
                                   .keys = {.decay = {0.3, 0.2, 0.1},
                                            .width = 0.64,
                                            .predelay_frames = 5,
                                            .may_glide = true,
                                            .spare_frames = 50},
                                   .depth = 0.7,
                                   .early_db = -9};
        const wfx_path_test test = {.effect = &reverb,
                                    .gpu_path = &wfx_reverb_gpu,
                                    .reference_path = &wfx_reverb_reference,
                                    .channels = 2,
                                    .block_frames = 1,
                                    .call_frames = 2 * reverb.size_frames,
                                    .calls = 2,
                                    .glides = glides,
                                    .glide_count = sizeof glides / sizeof *glides};
        status = wfx_path_test_run(&test, host, gpu, residual_db, err);
    }
    return status;
}

const wfx_self_test wfx_reverb_self_test = {&wfx_gpu_network, -100, run};

/* The known-answer test of kernels/gpu/network.cl. */
#include "effects/common/self_test.h"
#include "effects/reverb/network.h"
#include "kernels/gpu/programs.h"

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
                                   .predelay_frames = 5,
                                   .size_frames = 300,
                                   .decay = {0.3, 0.2, 0.1},
                                   .width = {0.96, 0.28},
                                   .depth = 0.7,
                                   .early_share = 0.1};
        const wfx_path_test test = {.effect = &reverb,
                                    .gpu_path = &wfx_reverb_gpu,
                                    .reference_path = &wfx_reverb_reference,
                                    .channels = 2,
                                    .block_frames = 1,
                                    .call_frames = 2 * reverb.size_frames,
                                    .calls = 2};
        status = wfx_path_test_run(&test, host, gpu, residual_db, err);
    }
    return status;
}

const wfx_self_test wfx_reverb_self_test = {&wfx_gpu_network, -100, run};

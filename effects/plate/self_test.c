/* The known-answer test of kernels/gpu/modal.cl. */
#include <stdlib.h>

#include "effects/common/self_test.h"
#include "effects/plate/paths.h"
#include "kernels/gpu/programs.h"

static const wfx_test_glide glides[] = {{WFX_REVERB_DECAY, 0.2, 100},
                                        {WFX_REVERB_PREDELAY, 1, 100},
                                        {WFX_REVERB_WIDTH, 0.2, 100},
                                        {WFX_PLATE_POINTS, 0.5, 100},
                                        {WFX_PLATE_POINTS + MODAL_COORDINATES - 1, 0.7, 100}};

static wfx_status run(const wfx_host *host, wfx_gpu *gpu, double *residual_db, wfx_error *err)
{
    const wfx_plate_sheet steel = {1.7, 1, 0.0005, {200e9, 0.3, 7850}};
    channel_pair stereo = {{0, 1}, {0, 1}, 2, 0};
    wfx_plate plate = {.sheet = wfx_plate_resize(steel, MODAL_RING_THREADS * MODAL_MANY + 50),
                       .points = {0.37, 0.41, 0.63, 0.27, 0.11, 0.83, 0.79, 0.33},
                       .keys = {.decay = {2, 2, 1},
                                .width = 0.64,
                                .predelay_frames = 5,
                                .may_glide = true,
                                .spare_frames = 50},
                       .rate_hz = 48000,
                       .pairs = 1,
                       .channels = &stereo};
    wfx_path_test test = {.effect = &plate,
                          .gpu_path = &wfx_plate_gpu,
                          .reference_path = &wfx_plate_reference,
                          .channels = 2,
                          .block_frames = 1,
                          .call_frames = MODAL_RUN_FRAMES + 6,
                          .calls = 2,
                          .glides = glides};

    wfx_status status = wfx_plate_list_modes(&plate, err);
    if (status == WFX_OK)
        status = wfx_plate_set_loudness(&plate, err);
    for (int i = 0; i < 4 && status == WFX_OK; i++) {
        plate.forces_ring_many = i % 2;
        test.glide_count = i / 2 ? sizeof glides / sizeof *glides : 0;
        status = wfx_path_test_run(&test, host, gpu, residual_db, err);
    }
    free(plate.row_starts);
    free(plate.probes);
    return status;
}

const wfx_self_test wfx_plate_self_test = {&wfx_gpu_modal, -100, run};

/* The known-answer test of kernels/gpu/modal.cl. */
#include <stdlib.h>

#include "effects/common/self_test.h"
#include "effects/plate/paths.h"
#include "kernels/gpu/programs.h"

static wfx_status run(const wfx_host *host, wfx_gpu *gpu, double *residual_db, wfx_error *err)
{
    const wfx_plate_sheet steel = {1.7, 1, 0.0005, {200e9, 0.3, 7850}};
    channel_pair stereo = {{0, 1}, {0, 1}, 2, 0};
    wfx_plate plate = {.sheet = wfx_plate_resize(steel, MODAL_RING_THREADS * MODAL_MANY + 50),
                       .drivers = {{0.37, 0.41}, {0.63, 0.27}},
                       .pickups = {{0.11, 0.83}, {0.79, 0.33}},
                       .decay = {2, 2, 1},
                       .width = {0.96, 0.28},
                       .rate_hz = 48000,
                       .predelay_frames = 5,
                       .pairs = 1,
                       .channels = &stereo};
    const wfx_path_test test = {.effect = &plate,
                                .gpu_path = &wfx_plate_gpu,
                                .reference_path = &wfx_plate_reference,
                                .channels = 2,
                                .block_frames = 1,
                                .call_frames = MODAL_RUN_FRAMES + 6,
                                .calls = 2};

    wfx_status status = wfx_plate_tune(&plate, err);
    for (int many = 0; many < 2 && status == WFX_OK; many++) {
        plate.forces_ring_many = many;
        status = wfx_path_test_run(&test, host, gpu, residual_db, err);
    }
    free(plate.row_starts);
    return status;
}

const wfx_self_test wfx_plate_self_test = {&wfx_gpu_modal, -100, run};

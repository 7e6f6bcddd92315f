/* The known-answer test of kernels/gpu/room.cl. */
#include <stdlib.h>

#include "effects/common/self_test.h"
#include "effects/room/images.h"
#include "effects/room/render.h"
#include "kernels/gpu/programs.h"

static wfx_status compare(wfx_gpu *gpu, const room_plan *plan, const room_image *images,
                          double *residual_db, wfx_error *err)
{
    const size_t count = (size_t)ROOM_RECEIVERS * plan->frames;
    double *taps = calloc(2 * count, sizeof *taps);
    wfx_status status =
        taps ? wfx_room_render_gpu(gpu, plan, images, taps, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        status = wfx_room_render_reference(plan, images, taps + count, err);
    if (status == WFX_OK)
        wfx_raise_residual(residual_db, taps, taps + count, count);
    free(taps);
    return status;
}

static wfx_status run(const wfx_host *host, wfx_gpu *gpu, double *residual_db, wfx_error *err)
{
    (void)host;
    const wfx_value decay = {WFX_NO_WORD, .number = 0.2};
    const wfx_value values[WFX_REVERB_PARAM_COUNT] = {decay, decay, decay};
    const wfx_shoebox room = wfx_shoebox_of((wfx_room_point){{5, 4, 3}}, 0, values);
    const wfx_room_scene scene = {.room = &room,
                                  .source = {{1, 0.6, 1.3}},
                                  .receivers = {{{3.5, 2.3, 1.8}}, {{3.5, 2.7, 1.8}}},
                                  .rate_hz = 8000};
    room_plan plan;
    room_image *images = NULL;
    wfx_status status = wfx_room_plan(&scene, &plan, &images, err);
    if (status == WFX_OK)
        status = compare(gpu, &plan, images, residual_db, err);
    free(images);
    return status;
}

const wfx_self_test wfx_room_self_test = {&wfx_gpu_room, -100, run};

/* A room's responses on a GPU: two launches of kernels/gpu/room.cl for each source. */
#include "effects/room/render.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "kernels/gpu/programs.h"

enum { PLAN, IMAGES, TRAINS, TAPS, BUFFER_COUNT };

static wfx_status queue(wfx_gpu *gpu, const char *name, uint64_t threads, wfx_gpu_buffer *out,
                        wfx_gpu_buffer *plan, wfx_gpu_buffer *in, wfx_error *err)
{
    const wfx_gpu_arg args[] = {wfx_arg_buffer(out), wfx_arg_buffer(plan), wfx_arg_buffer(in)};
    wfx_gpu_launch launch = {
        .groups = {(uint32_t)wfx_divide_up(threads, WFX_GPU_GROUP_THREADS), 1},
        .threads = WFX_GPU_GROUP_THREADS,
        .args = args,
        .arg_count = sizeof args / sizeof *args,
    };
    const wfx_status status = gpu->find_kernel(gpu, &wfx_gpu_room, name, &launch.kernel, err);
    return status == WFX_OK ? gpu->launch(gpu, &launch, err) : status;
}

wfx_status wfx_room_render_gpu(wfx_gpu *gpu, const room_plan *plan, const room_image *images,
                               double *taps, wfx_error *err)
{
    const size_t tap_count = (size_t)ROOM_RECEIVERS * plan->frames;
    const size_t cells = (size_t)ROOM_SUBBANDS * plan->early_frames;
    const uint64_t runs = wfx_divide_up(plan->frames, plan->settle_frames);
    const size_t bytes[BUFFER_COUNT] = {
        [PLAN] = sizeof *plan,
        [IMAGES] = plan->image_starts[ROOM_RECEIVERS] * sizeof *images,
        [TRAINS] = cells * 2 * sizeof(float),
        [TAPS] = tap_count * sizeof(float),
    };
    float *narrow = malloc(bytes[TAPS]);
    if (!narrow)
        return wfx_out_of_memory(err);

    wfx_gpu_buffer *held[BUFFER_COUNT] = {0};
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < BUFFER_COUNT && status == WFX_OK; i++)
        status = gpu->allocate(gpu, bytes[i], &held[i], err);
    if (status == WFX_OK)
        status = gpu->write(gpu, held[PLAN], 0, plan, bytes[PLAN], err);
    if (status == WFX_OK)
        status = gpu->write(gpu, held[IMAGES], 0, images, bytes[IMAGES], err);
    if (status == WFX_OK)
        status = queue(gpu, "gather_images", cells, held[TRAINS], held[PLAN], held[IMAGES], err);
    if (status == WFX_OK)
        status = queue(gpu, "filter_subbands", runs * ROOM_SUBBANDS, held[TAPS], held[PLAN],
                       held[TRAINS], err);
    if (status == WFX_OK)
        status = gpu->read(gpu, narrow, held[TAPS], 0, bytes[TAPS], err);
    for (size_t i = 0; i < tap_count && status == WFX_OK; i++)
        taps[i] = narrow[i];

    for (size_t i = 0; i < BUFFER_COUNT; i++)
        gpu->release(gpu, held[i]);
    free(narrow);
    return status;
}

#include "kernels/gpu/spans.h"

#include <warpfx/counts.h>

#include "kernels/gpu/programs.h"

wfx_status wfx_mix_spans(wfx_gpu *gpu, wfx_gpu_buffer *out, wfx_gpu_buffer *a, wfx_gpu_buffer *b,
                         const mix_span_row *rows, size_t count, wfx_error *err)
{
    uint64_t frames = 0;
    for (size_t i = 0; i < count; i++)
        frames = wfx_max(frames, rows[i].out.end);
    if (frames == 0)
        return WFX_OK;

    const uint64_t row_groups =
        wfx_divide_up(frames, (uint64_t)SPAN_THREAD_FRAMES * WFX_GPU_GROUP_THREADS);
    wfx_gpu_buffer *table = NULL;
    wfx_gpu_launch launch = {.groups = {(uint32_t)wfx_min(count * row_groups, UINT32_MAX), 1},
                             .threads = WFX_GPU_GROUP_THREADS};
    wfx_status status = gpu->find_kernel(gpu, &wfx_gpu_mix, "mix_spans", &launch.kernel, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, count * sizeof *rows, &table, err);
    if (status == WFX_OK)
        status = gpu->write(gpu, table, 0, rows, count * sizeof *rows, err);

    const wfx_gpu_arg args[] = {wfx_arg_buffer(out), wfx_arg_buffer(a), wfx_arg_buffer(b ? b : a),
                                wfx_arg_buffer(table), wfx_arg_u32(row_groups)};
    launch.args = args;
    launch.arg_count = sizeof args / sizeof *args;
    if (status == WFX_OK)
        status = gpu->launch(gpu, &launch, err);
    gpu->release(gpu, table);
    return status;
}

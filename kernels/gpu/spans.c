#include "kernels/gpu/spans.h"

#include <stdlib.h>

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

wfx_status wfx_count_non_finite(wfx_gpu *gpu, wfx_gpu_buffer *samples, const mix_span *spans,
                                size_t count, uint64_t *counts, wfx_error *err)
{
    uint64_t frames = 0;
    for (size_t i = 0; i < count; i++)
        frames = wfx_max(frames, spans[i].end);
    if (frames == 0)
        return WFX_OK;

    const uint64_t row_groups =
        wfx_divide_up(frames, (uint64_t)SPAN_THREAD_FRAMES * WFX_GPU_GROUP_THREADS);
    const size_t groups = count * row_groups, bytes = groups * sizeof(uint32_t);
    uint32_t *found = malloc(bytes);
    if (!found)
        return wfx_out_of_memory(err);
    wfx_gpu_buffer *table = NULL, *sums = NULL;
    wfx_gpu_launch launch = {.groups = {(uint32_t)wfx_min(groups, UINT32_MAX), 1},
                             .threads = WFX_GPU_GROUP_THREADS};
    wfx_status status =
        gpu->find_kernel(gpu, &wfx_gpu_mix, "count_non_finite", &launch.kernel, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, bytes, &sums, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, count * sizeof *spans, &table, err);
    if (status == WFX_OK)
        status = gpu->write(gpu, table, 0, spans, count * sizeof *spans, err);

    const wfx_gpu_arg args[] = {wfx_arg_buffer(sums), wfx_arg_buffer(samples),
                                wfx_arg_buffer(table), wfx_arg_u32(row_groups)};
    launch.args = args;
    launch.arg_count = sizeof args / sizeof *args;
    if (status == WFX_OK)
        status = gpu->launch(gpu, &launch, err);
    if (status == WFX_OK)
        status = gpu->read(gpu, found, sums, 0, bytes, err);
    for (size_t i = 0; i < groups && status == WFX_OK; i++)
        counts[i / row_groups] += found[i];
    gpu->release(gpu, table);
    gpu->release(gpu, sums);
    free(found);
    return status;
}

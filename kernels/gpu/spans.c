#include "kernels/gpu/spans.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "kernels/gpu/programs.h"

static uint64_t groups_for(uint64_t frames)
{
    return wfx_divide_up(frames, (uint64_t)SPAN_THREAD_FRAMES * WFX_GPU_GROUP_THREADS);
}

/* Release *out even after a failure. */
static wfx_status upload(wfx_gpu *gpu, const void *table, size_t bytes, wfx_gpu_buffer **out,
                         wfx_error *err)
{
    const wfx_status status = gpu->allocate(gpu, bytes, out, err);
    return status == WFX_OK ? gpu->write(gpu, *out, 0, table, bytes, err) : status;
}

static wfx_status launch(wfx_gpu *gpu, const char *name, uint64_t groups, const wfx_gpu_arg *args,
                         size_t arg_count, wfx_error *err)
{
    wfx_gpu_launch wanted = {
        NULL, {(uint32_t)wfx_min(groups, UINT32_MAX), 1}, WFX_GPU_GROUP_THREADS, args, arg_count};
    const wfx_status status = gpu->find_kernel(gpu, &wfx_gpu_mix, name, &wanted.kernel, err);
    return status == WFX_OK ? gpu->launch(gpu, &wanted, err) : status;
}

wfx_status wfx_mix_spans(wfx_gpu *gpu, wfx_gpu_buffer *out, wfx_gpu_buffer *a, wfx_gpu_buffer *b,
                         const mix_span_row *rows, size_t count, wfx_error *err)
{
    uint64_t row_groups = 0;
    for (size_t i = 0; i < count; i++)
        row_groups = wfx_max(row_groups, groups_for(rows[i].out.end));
    if (row_groups == 0)
        return WFX_OK;

    wfx_gpu_buffer *table = NULL;
    wfx_status status = upload(gpu, rows, count * sizeof *rows, &table, err);
    const wfx_gpu_arg args[] = {wfx_arg_buffer(out), wfx_arg_buffer(a), wfx_arg_buffer(b ? b : a),
                                wfx_arg_buffer(table), wfx_arg_u32(row_groups)};
    if (status == WFX_OK)
        status =
            launch(gpu, "mix_spans", count * row_groups, args, sizeof args / sizeof *args, err);
    gpu->release(gpu, table);
    return status;
}

wfx_status wfx_count_non_finite(wfx_gpu *gpu, wfx_gpu_buffer *samples, const mix_span *spans,
                                size_t count, uint64_t *counts, wfx_error *err)
{
    uint64_t row_groups = 0;
    for (size_t i = 0; i < count; i++)
        row_groups = wfx_max(row_groups, groups_for(spans[i].end));
    if (row_groups == 0)
        return WFX_OK;

    const size_t groups = count * row_groups, bytes = groups * sizeof(uint32_t);
    uint32_t *found = malloc(bytes);
    if (!found)
        return wfx_out_of_memory(err);
    wfx_gpu_buffer *table = NULL, *sums = NULL;
    wfx_status status = gpu->allocate(gpu, bytes, &sums, err);
    if (status == WFX_OK)
        status = upload(gpu, spans, count * sizeof *spans, &table, err);

    const wfx_gpu_arg args[] = {wfx_arg_buffer(sums), wfx_arg_buffer(samples),
                                wfx_arg_buffer(table), wfx_arg_u32(row_groups)};
    if (status == WFX_OK)
        status = launch(gpu, "count_non_finite", groups, args, sizeof args / sizeof *args, err);
    if (status == WFX_OK)
        status = gpu->read(gpu, found, sums, 0, bytes, err);
    for (size_t i = 0; i < groups && status == WFX_OK; i++)
        counts[i / row_groups] += found[i];
    gpu->release(gpu, table);
    gpu->release(gpu, sums);
    free(found);
    return status;
}

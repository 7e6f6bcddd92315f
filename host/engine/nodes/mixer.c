#include "host/engine/nodes/mixer.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "kernels/cpu/mix.h"
#include "kernels/cpu/simd.h"
#include "kernels/gpu/mix_layout.h"
#include "kernels/gpu/programs.h"

enum { PIECE_FRAMES = 32768 };

/* Work on whole buses, cut for the host's threads into pieces of one channel, or of many short
 * ones. */
typedef struct sweep sweep;
struct sweep {
    void (*run)(const sweep *piece, size_t channel);
    const wfx_mix_row *rows;
    wfx_bus out, a, b;
    size_t frames;
    const wfx_mix_kernels *kernels;
    size_t piece_channels, rows_of_pieces;
};

static void run_piece(void *context, size_t index, unsigned thread)
{
    (void)thread;
    sweep piece = *(const sweep *)context;
    const size_t first = index / piece.rows_of_pieces * PIECE_FRAMES;
    piece.out = wfx_bus_skip(piece.out, first);
    piece.a = wfx_bus_skip(piece.a, first);
    piece.b = wfx_bus_skip(piece.b, first);
    piece.frames = piece.frames - first < PIECE_FRAMES ? piece.frames - first : PIECE_FRAMES;
    const size_t first_channel = index % piece.rows_of_pieces * piece.piece_channels;
    const size_t end = wfx_min(first_channel + piece.piece_channels, piece.out.channels);
    for (size_t channel = first_channel; channel < end; channel++)
        piece.run(&piece, channel);
}

static void run_sweep(const wfx_host *host, sweep *whole)
{
    const size_t channels = whole->out.channels;
    whole->kernels = WFX_SIMD_PICK(wfx_mix);
    if (channels * whole->frames <= PIECE_FRAMES) {
        for (size_t channel = 0; channel < channels; channel++)
            whole->run(whole, channel);
        return;
    }
    whole->piece_channels = wfx_max(1, PIECE_FRAMES / whole->frames);
    whole->rows_of_pieces = wfx_divide_up(channels, whole->piece_channels);
    host->parallel(host, whole->rows_of_pieces * wfx_divide_up(whole->frames, PIECE_FRAMES),
                   run_piece, whole);
}

static void copy_channel(const sweep *piece, size_t channel)
{
    const wfx_bus to = piece->out;
    const wfx_bus from = piece->a;
    if (to.domain == WFX_DOMAIN_F32 && from.domain == WFX_DOMAIN_F32)
        memcpy(wfx_bus_f32(to, channel), wfx_bus_f32(from, channel), piece->frames * sizeof(float));
    else if (to.domain == from.domain)
        memcpy(wfx_bus_f64(to, channel), wfx_bus_f64(from, channel),
               piece->frames * sizeof(double));
    else if (to.domain == WFX_DOMAIN_F32)
        for (size_t i = 0; i < piece->frames; i++)
            wfx_bus_f32(to, channel)[i] = (float)wfx_bus_f64(from, channel)[i];
    else
        for (size_t i = 0; i < piece->frames; i++)
            wfx_bus_f64(to, channel)[i] = wfx_bus_f32(from, channel)[i];
}

void wfx_bus_copy(const wfx_host *host, wfx_bus to, wfx_bus from, size_t frames)
{
    run_sweep(host, &(sweep){.run = copy_channel, .out = to, .a = from, .frames = frames});
}

static void mix_f64(const sweep *piece, size_t channel)
{
    const wfx_mix_row row = piece->rows[channel];
    const double *a = row.a_channel < 0 ? NULL : wfx_bus_f64(piece->a, (size_t)row.a_channel);
    const double *b = row.b_channel < 0 ? NULL : wfx_bus_f64(piece->b, (size_t)row.b_channel);
    double *out = wfx_bus_f64(piece->out, channel);
    for (size_t i = 0; i < piece->frames; i++)
        out[i] = (a ? row.a_gain * a[i] : -0.0) + (b ? row.b_gain * b[i] : -0.0);
}

static void mix_f32(const sweep *piece, size_t channel)
{
    const wfx_mix_kernels *kernels = piece->kernels;
    const wfx_mix_row row = piece->rows[channel];
    const float *a = row.a_channel < 0 ? NULL : wfx_bus_f32(piece->a, (size_t)row.a_channel);
    const float *b = row.b_channel < 0 ? NULL : wfx_bus_f32(piece->b, (size_t)row.b_channel);
    float *out = wfx_bus_f32(piece->out, channel);
    if (a && b)
        kernels->mix(out, a, (float)row.a_gain, b, (float)row.b_gain, piece->frames);
    else if (a || b)
        kernels->scale(out, a ? a : b, (float)(a ? row.a_gain : row.b_gain), piece->frames);
    else
        memset(out, 0, piece->frames * sizeof *out);
}

static wfx_status mix_gpu(const wfx_mixer *mixer, wfx_bus out, wfx_bus a, wfx_bus b, size_t frames,
                          wfx_error *err)
{
    const wfx_gpu_arg args[] = {
        wfx_arg_buffer(out.gpu), wfx_arg_u32(out.offset),
        wfx_arg_u32(out.stride), wfx_arg_buffer(a.gpu),
        wfx_arg_u32(a.offset),   wfx_arg_u32(a.stride),
        wfx_arg_buffer(b.gpu),   wfx_arg_u32(b.offset),
        wfx_arg_u32(b.stride),   wfx_arg_buffer(mixer->device_rows),
        wfx_arg_u32(frames),
    };
    const wfx_gpu_launch launch = {
        .kernel = mixer->kernel,
        .groups = {(uint32_t)((frames - 1) / WFX_GPU_GROUP_THREADS + 1), mixer->channels},
        .threads = WFX_GPU_GROUP_THREADS,
        .args = args,
        .arg_count = sizeof args / sizeof *args,
    };
    wfx_gpu *gpu = &mixer->node->device->gpu;
    return gpu->launch(gpu, &launch, err);
}

wfx_status wfx_mixer_run(const wfx_mixer *mixer, wfx_bus out, wfx_bus a, wfx_bus b, size_t frames,
                         wfx_error *err)
{
    if (out.domain == WFX_DOMAIN_GPU)
        return mix_gpu(mixer, out, a, b, frames, err);
    run_sweep(mixer->node->host, &(sweep){out.domain == WFX_DOMAIN_F64 ? mix_f64 : mix_f32,
                                          mixer->rows, out, a, b, .frames = frames});
    return WFX_OK;
}

wfx_mix_row wfx_copy_row(const wfx_node *node, uint32_t channel)
{
    (void)node;
    return (wfx_mix_row){(int32_t)channel, WFX_NO_CHANNEL, 1, 0};
}

static wfx_status upload_rows(wfx_mixer *mixer, wfx_gpu *gpu, wfx_error *err)
{
    const size_t bytes = mixer->channels * sizeof(mix_row);
    mix_row *rows = malloc(bytes);
    if (!rows)
        return wfx_out_of_memory(err);
    for (size_t i = 0; i < mixer->channels; i++) {
        const wfx_mix_row row = mixer->rows[i];
        rows[i] = (mix_row){row.a_channel, row.b_channel, (float)row.a_gain, (float)row.b_gain};
    }
    wfx_status status = gpu->allocate(gpu, bytes, &mixer->device_rows, err);
    if (status == WFX_OK)
        status = gpu->write(gpu, mixer->device_rows, 0, rows, bytes, err);
    free(rows);
    return status;
}

wfx_status wfx_mixer_start(wfx_mixer *mixer, const wfx_node *node, uint32_t channels,
                           wfx_row_maker *make_row, wfx_error *err)
{
    *mixer = (wfx_mixer){node, channels, calloc(channels, sizeof *mixer->rows), NULL, NULL};
    if (!mixer->rows)
        return wfx_out_of_memory(err);
    for (uint32_t channel = 0; channel < channels; channel++)
        mixer->rows[channel] = make_row(node, channel);
    if (!wfx_backend_is_gpu(node->site.backend))
        return WFX_OK;

    wfx_gpu *gpu = &node->device->gpu;
    const wfx_status status = gpu->find_kernel(gpu, &wfx_gpu_mix, "mix_rows", &mixer->kernel, err);
    return status == WFX_OK ? upload_rows(mixer, gpu, err) : status;
}

void wfx_mixer_stop(wfx_mixer *mixer)
{
    if (mixer->device_rows)
        mixer->node->device->gpu.release(&mixer->node->device->gpu, mixer->device_rows);
    free(mixer->rows);
}

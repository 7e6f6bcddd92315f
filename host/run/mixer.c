#include "host/run/mixer.h"

#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "kernels/cpu/bus.h"
#include "kernels/cpu/mix.h"
#include "kernels/cpu/simd.h"

enum { PIECE_FRAMES = 32768 };

/* Work on whole buses, cut for the host's threads into pieces of one channel, or of many short
 * ones. */
typedef struct bus_task bus_task;
struct bus_task {
    void (*run)(const bus_task *piece, size_t first_channel, size_t end_channel);
    const mix_row *rows;
    wfx_bus out;
    wfx_term a, b;
    size_t frames;
    size_t piece_channels, rows_of_pieces;
};

static void skip_term(wfx_term *term, size_t frames)
{
    term->bus = wfx_bus_skip(term->bus, frames);
    term->last -= (int64_t)frames;
}

static void run_piece(void *context, size_t index, unsigned thread)
{
    (void)thread;
    bus_task piece = *(const bus_task *)context;
    const size_t first = index / piece.rows_of_pieces * PIECE_FRAMES;
    piece.out = wfx_bus_skip(piece.out, first);
    skip_term(&piece.a, first);
    skip_term(&piece.b, first);
    piece.frames = wfx_min(piece.frames - first, PIECE_FRAMES);
    const size_t first_channel = index % piece.rows_of_pieces * piece.piece_channels;
    piece.run(&piece, first_channel,
              wfx_min(first_channel + piece.piece_channels, piece.out.channels));
}

static void run_task(const wfx_host *host, bus_task *whole)
{
    const size_t channels = whole->out.channels;
    if (channels * whole->frames <= PIECE_FRAMES) {
        whole->run(whole, 0, channels);
        return;
    }
    whole->piece_channels = wfx_max(1, PIECE_FRAMES / whole->frames);
    whole->rows_of_pieces = wfx_divide_up(channels, whole->piece_channels);
    host->parallel(host, whole->rows_of_pieces * wfx_divide_up(whole->frames, PIECE_FRAMES),
                   run_piece, whole);
}

void wfx_channel_copy(wfx_bus to, wfx_bus from, size_t frames)
{
    if (to.domain == WFX_DOMAIN_F32 && from.domain == WFX_DOMAIN_F32)
        memcpy(wfx_bus_f32(to, 0), wfx_bus_f32(from, 0), frames * sizeof(float));
    else if (to.domain == from.domain)
        memcpy(wfx_bus_f64(to, 0), wfx_bus_f64(from, 0), frames * sizeof(double));
    else if (to.domain == WFX_DOMAIN_F32)
        for (size_t i = 0; i < frames; i++)
            wfx_bus_f32(to, 0)[i] = (float)wfx_bus_f64(from, 0)[i];
    else
        for (size_t i = 0; i < frames; i++)
            wfx_bus_f64(to, 0)[i] = wfx_bus_f32(from, 0)[i];
}

static void copy_channels(const bus_task *piece, size_t first, size_t end)
{
    const wfx_bus to = piece->out, from = piece->a.bus;
    const uint32_t count = (uint32_t)(end - first);
    if (to.domain == WFX_DOMAIN_F32 && from.domain == WFX_DOMAIN_F32)
        WFX_SIMD_PICK(wfx_bus)->copy(wfx_bus_slice(to, first, count),
                                     wfx_bus_slice(from, first, count), piece->frames);
    else
        for (size_t channel = first; channel < end; channel++)
            wfx_channel_copy(wfx_bus_slice(to, channel, 1), wfx_bus_slice(from, channel, 1),
                             piece->frames);
}

void wfx_bus_copy(const wfx_host *host, wfx_bus to, wfx_bus from, size_t frames)
{
    /* For a live block, setting up a task would take longer than the copy. */
    if (to.channels * frames <= PIECE_FRAMES && to.domain == WFX_DOMAIN_F32 &&
        from.domain == to.domain)
        WFX_SIMD_PICK(wfx_bus)->copy(to, from, frames);
    else
        run_task(host,
                 &(bus_task){.run = copy_channels, .out = to, .a.bus = from, .frames = frames});
}

static double gain_at(const wfx_term *term, size_t frame)
{
    const int64_t left = term->last - (int64_t)frame;
    return term->end - term->step * (double)(left < 0              ? 0
                                             : left < term->length ? left
                                                                   : term->length);
}

/* Without the terms that are silent. */
static mix_row row_of(const bus_task *piece, size_t channel)
{
    mix_row row = piece->rows ? piece->rows[channel] : (mix_row){(int)channel, (int)channel};
    if (row.a_channel == MIX_PASS)
        return row;
    if (piece->a.end == 0 && piece->a.step == 0)
        row.a_channel = MIX_NONE;
    if (piece->b.end == 0 && piece->b.step == 0)
        row.b_channel = MIX_NONE;
    return row;
}

/* For float64, and for gains that move. Adding -0 leaves even the sign of a zero as it is. */
static void mix_channel_exactly(const bus_task *piece, size_t channel)
{
    const mix_row row = row_of(piece, channel);
    for (size_t i = 0; i < piece->frames; i++) {
        double sum = -0.0;
        if (row.a_channel >= 0)
            sum = gain_at(&piece->a, i) * wfx_bus_sample(piece->a.bus, (size_t)row.a_channel, i);
        if (row.b_channel >= 0)
            sum += (row.a_channel == MIX_PASS ? 1 : gain_at(&piece->b, i)) *
                   wfx_bus_sample(piece->b.bus, (size_t)row.b_channel, i);
        if (piece->out.domain == WFX_DOMAIN_F64)
            wfx_bus_f64(piece->out, channel)[i] = sum;
        else
            wfx_bus_f32(piece->out, channel)[i] = (float)sum;
    }
}

static void mix_exactly(const bus_task *piece, size_t first, size_t end)
{
    for (size_t channel = first; channel < end; channel++)
        mix_channel_exactly(piece, channel);
}

/* For float32 at gains that stand still. */
static void mix_steadily(const bus_task *piece, size_t first, size_t end)
{
    const wfx_mix_kernels *kernels = WFX_SIMD_PICK(wfx_mix);
    const wfx_bus a_bus = piece->a.bus, b_bus = piece->b.bus;
    const float a_gain = (float)piece->a.end;
    for (size_t channel = first; channel < end; channel++) {
        const mix_row row = row_of(piece, channel);
        const float *a = row.a_channel < 0 ? NULL : wfx_bus_f32(a_bus, (size_t)row.a_channel);
        const float *b = row.b_channel < 0 ? NULL : wfx_bus_f32(b_bus, (size_t)row.b_channel);
        const float b_gain = row.a_channel == MIX_PASS ? 1 : (float)piece->b.end;
        float *out = wfx_bus_f32(piece->out, channel);
        if (a && b)
            kernels->mix(out, a, a_gain, b, b_gain, piece->frames);
        else if (a || b)
            kernels->scale(out, a ? a : b, a ? a_gain : b_gain, piece->frames);
        else
            memset(out, 0, piece->frames * sizeof *out);
    }
}

/* A term that is not read still needs a buffer. */
#define TERM_ARGS(term)                                                                        \
    wfx_arg_buffer((term).bus.gpu ? (term).bus.gpu : out.gpu), wfx_arg_u32((term).bus.offset), \
        wfx_arg_u32((term).bus.stride), wfx_arg_f32((float)(term).end),                        \
        wfx_arg_f32((float)(term).step), wfx_arg_u32((size_t)(term).last),                     \
        wfx_arg_u32((size_t)(term).length)

static wfx_status mix_on_gpu(const wfx_node *node, const wfx_call *call, const wfx_mix_rows *rows,
                             const bus_task *work)
{
    const wfx_bus out = work->out;
    const wfx_gpu_arg args[] = {
        wfx_arg_buffer(out.gpu),   wfx_arg_u32(out.offset),
        wfx_arg_u32(out.stride),   TERM_ARGS(work->a),
        TERM_ARGS(work->b),        wfx_arg_buffer(rows ? rows->on_gpu : out.gpu),
        wfx_arg_u32(rows != NULL), wfx_arg_u32(work->frames),
    };
    const wfx_gpu_launch launch = {
        .kernel = node->runtime->mix_kernels[node->site.backend],
        .groups = {(uint32_t)wfx_divide_up(work->frames, WFX_GPU_GROUP_THREADS), out.channels},
        .threads = WFX_GPU_GROUP_THREADS,
        .args = args,
        .arg_count = sizeof args / sizeof *args,
    };
    return call->device->gpu.launch(&call->device->gpu, &launch, call->err);
}

/* A gain that does not move within the frames gets a step of 0. */
static wfx_term simplify(wfx_term term, uint32_t frames)
{
    if (term.last > 0 && term.last - (frames - 1) < term.length)
        return term;
    return (wfx_term){term.bus, .end = gain_at(&term, 0)};
}

wfx_status wfx_mix(const wfx_node *node, const wfx_call *call, const wfx_mix_rows *rows,
                   wfx_bus out, wfx_term a, wfx_term b, uint32_t frames)
{
    bus_task work = {mix_exactly,         rows ? rows->rows : NULL, out,
                     simplify(a, frames), simplify(b, frames),      .frames = frames};
    if (out.domain == WFX_DOMAIN_GPU)
        return mix_on_gpu(node, call, rows, &work);
    if (out.domain == WFX_DOMAIN_F32 && work.a.step == 0 && work.b.step == 0)
        work.run = !rows && work.a.end == 1 && work.b.end == 0 ? copy_channels : mix_steadily;
    run_task(&node->runtime->services.host, &work);
    return WFX_OK;
}

/* The known-answer test of kernels/gpu/mix.cl: a bus is scaled, mixed with what it was, and
 * reversed. */
#include <math.h>

#include <warpfx/counts.h>

#include "host/run/mixer.h"
#include "kernels/gpu/programs.h"
#include "kernels/gpu/spans.h"

enum { CHANNELS = 3, FRAMES = WFX_GPU_GROUP_THREADS + 9, SAMPLES = CHANNELS * FRAMES };
enum { IN, SCALED, MIXED, OUT, BUSES };

/* Every gain moves by this much a frame, until LAST; the mix's for only LENGTH frames. */
enum { LAST = 200, LENGTH = 120 };
static const float step = 0x1p-8f, gain = 0.75f, a_gain = 0.5f, b_gain = -2;
static const mix_row rows[CHANNELS] = {{1, 2}, {0, MIX_NONE}, {MIX_PASS, 1}};

#define GAIN_ARGS(end) wfx_arg_f32(end), wfx_arg_f32(step), wfx_arg_u32(LAST)
#define BUS_ARGS(samples, bus) \
    wfx_arg_buffer(samples), wfx_arg_u32((size_t)(bus)*SAMPLES), wfx_arg_u32(FRAMES)

static wfx_status launch(wfx_gpu *gpu, const char *name, const wfx_gpu_arg *args, size_t count,
                         wfx_error *err)
{
    wfx_gpu_launch call = {
        .groups = {(uint32_t)wfx_divide_up(FRAMES, WFX_GPU_GROUP_THREADS), CHANNELS},
        .threads = WFX_GPU_GROUP_THREADS,
        .args = args,
        .arg_count = count};
    const wfx_status status = gpu->find_kernel(gpu, &wfx_gpu_mix, name, &call.kernel, err);
    return status == WFX_OK ? gpu->launch(gpu, &call, err) : status;
}

/* As the sum of two terms that overlap, from different frames on. */
static wfx_status reverse(wfx_gpu *gpu, wfx_gpu_buffer *samples, wfx_error *err)
{
    mix_span_row spans[CHANNELS];
    for (long channel = 0; channel < CHANNELS; channel++) {
        const long from = (long)MIXED * SAMPLES + channel * FRAMES;
        spans[channel] =
            (mix_span_row){{(OUT + 1L) * SAMPLES - 1 - channel * FRAMES, -1, .end = FRAMES},
                           {from, 1, 0, LAST, 1},
                           {from, 1, LENGTH, FRAMES, 1}};
    }
    return wfx_mix_spans(gpu, samples, samples, samples, spans, CHANNELS, err);
}

static wfx_status scale_and_mix(wfx_gpu *gpu, float buses[BUSES][SAMPLES], wfx_error *err)
{
    const size_t bytes = BUSES * sizeof *buses;
    wfx_gpu_buffer *samples = NULL, *table = NULL;
    wfx_status status = gpu->allocate(gpu, bytes, &samples, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, sizeof rows, &table, err);
    if (status == WFX_OK)
        status = gpu->write(gpu, samples, 0, buses, bytes, err);
    if (status == WFX_OK)
        status = gpu->write(gpu, table, 0, rows, sizeof rows, err);

    const wfx_gpu_arg scale[] = {BUS_ARGS(samples, SCALED), BUS_ARGS(samples, IN),
                                 wfx_arg_u32(FRAMES), GAIN_ARGS(gain)};
    const wfx_gpu_arg mix[] = {BUS_ARGS(samples, MIXED), BUS_ARGS(samples, SCALED),
                               GAIN_ARGS(a_gain),        wfx_arg_u32(LENGTH),
                               BUS_ARGS(samples, IN),    GAIN_ARGS(b_gain),
                               wfx_arg_u32(LENGTH),      wfx_arg_buffer(table),
                               wfx_arg_u32(true),        wfx_arg_u32(FRAMES)};
    if (status == WFX_OK)
        status = launch(gpu, "scale", scale, sizeof scale / sizeof *scale, err);
    if (status == WFX_OK)
        status = launch(gpu, "mix_rows", mix, sizeof mix / sizeof *mix, err);
    if (status == WFX_OK)
        status = reverse(gpu, samples, err);
    if (status == WFX_OK)
        status = gpu->read(gpu, buses, samples, 0, bytes, err);
    gpu->release(gpu, samples);
    gpu->release(gpu, table);
    return status;
}

/* Adds 1 to *error unless the count is right. */
static wfx_status count_bad_samples(wfx_gpu *gpu, double *error, wfx_error *err)
{
    static const float samples[] = {NAN, 0x1p127f, -INFINITY};
    wfx_gpu_buffer *buffer;
    uint64_t count = 0;
    wfx_status status = gpu->allocate(gpu, sizeof samples, &buffer, err);
    if (status == WFX_OK)
        status = gpu->write(gpu, buffer, 0, samples, sizeof samples, err);
    if (status == WFX_OK)
        status = wfx_count_non_finite(gpu, buffer, &(mix_span){0, 1, .end = 3}, 1, &count, err);
    gpu->release(gpu, buffer);
    *error += count != 2;
    return status;
}

static double input_at(int channel, int frame)
{
    return channel < 0 ? 0 : (float)sin(channel * FRAMES + frame);
}

static wfx_status run(const wfx_host *host, wfx_gpu *gpu, double *residual_db, wfx_error *err)
{
    (void)host;
    float buses[BUSES][SAMPLES] = {{0}};
    for (int i = 0; i < SAMPLES; i++)
        buses[IN][i] = (float)input_at(i / FRAMES, i % FRAMES);
    double error = 0, power = 0;
    wfx_status status = scale_and_mix(gpu, buses, err);
    if (status == WFX_OK)
        status = count_bad_samples(gpu, &error, err);

    for (int i = 0; i < SAMPLES; i++) {
        const mix_row row = rows[i / FRAMES];
        const double left = fmax(LAST - i % FRAMES, 0), fall = step * fmin(left, LENGTH);
        const double want =
            input_at(row.a_channel, i % FRAMES) * (gain - step * left) * (a_gain - fall) +
            input_at(row.b_channel, i % FRAMES) * (row.a_channel == MIX_PASS ? 1 : b_gain - fall);
        const bool is_doubled = i % FRAMES >= LENGTH && i % FRAMES < LAST;
        const double got = buses[OUT][SAMPLES - 1 - i] * (is_doubled ? 0.5 : 1);
        error += (got - want) * (got - want);
        power += want * want;
    }
    *residual_db = 10 * log10(error / power);
    return status;
}

const wfx_self_test wfx_mix_self_test = {&wfx_gpu_mix, -120, run};

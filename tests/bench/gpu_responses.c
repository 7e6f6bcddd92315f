#include "tests/bench/gpu_bench.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"

/* Impulses fall anywhere in the longest block that a live GPU convolver has. */
enum { SPREAD_FRAMES = 4099 };

double bench_residual_db(bench_tally tally, size_t channel, double limit_db)
{
    const double db = 10 * log10(tally.error / tally.power);
    if (!(db <= limit_db))
        bench_fail("output %zu is off by %.1f dB, and the limit is %.0f dB", channel + 1, db,
                   limit_db);
    return db;
}

static size_t spread_frames(const wfx_filter *filter)
{
    return wfx_min(SPREAD_FRAMES, filter->frames / 4 + 1);
}

static size_t impulse_frame(const wfx_filter *filter, size_t input)
{
    return input * 61 % spread_frames(filter);
}

static float impulse_height(size_t input)
{
    return 0.5f + (float)(input % 7) / 16;
}

/* `start` counts from the first input frame, less the latency. */
static void tally_block(const wfx_filter *filter, wfx_bus out, int64_t start, bench_tally *tallies)
{
    const wfx_route *route = filter->routes, *end = route + filter->route_count;
    for (size_t output = 0; output < filter->outputs; output++) {
        double want[BLOCK_FRAMES] = {0};
        for (; route < end && route->output == output; route++) {
            const wfx_response *response = &filter->responses[route->response];
            const double gain = response->gain * impulse_height(route->input);
            const int64_t first_tap = start - (int64_t)impulse_frame(filter, route->input);
            const int64_t left = (int64_t)response->frames - first_tap;
            const int64_t count = left < BLOCK_FRAMES ? left : BLOCK_FRAMES;
            for (int64_t i = first_tap < 0 ? -first_tap : 0; i < count; i++)
                want[i] += gain * response->taps[first_tap + i];
        }
        for (size_t i = 0; i < BLOCK_FRAMES; i++)
            bench_tally_add(&tallies[output], wfx_bus_f32(out, output)[i], want[i]);
    }
}

double bench_check_responses(bench_size size, bool matrix, size_t latency_frames, bench_step *step,
                             void *context)
{
    wfx_noise noise;
    const wfx_filter *filter = &noise.filter;
    bench_must(
        wfx_noise_init(&noise, size.channels, matrix, bench_frames(size.ir_s), &bench_error));
    const wfx_bus in = bench_bus(size.channels, BLOCK_FRAMES);
    const wfx_bus out = bench_bus(size.channels, BLOCK_FRAMES);
    bench_tally *tallies = calloc(size.channels, sizeof *tallies);
    if (!tallies)
        bench_fail("out of memory");

    const size_t frames = latency_frames + spread_frames(filter) + filter->frames;
    for (size_t start = 0; start < frames; start += BLOCK_FRAMES) {
        for (size_t input = 0; input < size.channels; input++) {
            const size_t frame = impulse_frame(filter, input);
            wfx_bus_f32(in, input)[frame % BLOCK_FRAMES] =
                frame - start < BLOCK_FRAMES ? impulse_height(input) : 0;
        }
        step(context, in, out);
        tally_block(filter, out, (int64_t)start - (int64_t)latency_frames, tallies);
    }

    double worst_db = -INFINITY;
    for (size_t output = 0; output < size.channels; output++)
        worst_db = fmax(worst_db, bench_residual_db(tallies[output], output, CONVOLUTION_DB));
    free(tallies);
    wfx_memory_release(in.f32);
    wfx_memory_release(out.f32);
    wfx_noise_release(&noise);
    return worst_db;
}

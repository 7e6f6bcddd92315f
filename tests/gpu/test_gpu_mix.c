/* The engine's gain and wet/dry kernels. */
#include "tests/gpu/rig.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/gpu/mix_layout.h"
#include "kernels/gpu/programs.h"

/* The last group is partly idle. */
enum { CHANNELS = 4, FRAMES = WFX_GPU_GROUP_THREADS + 45, SAMPLES = CHANNELS * FRAMES };

#define BUS_ARGS(bus) \
    wfx_arg_buffer((bus).gpu), wfx_arg_u32((bus).offset), wfx_arg_u32((bus).stride)

static void launch(wfx_device *device, const char *name, const wfx_gpu_arg *args, size_t arg_count)
{
    wfx_gpu *gpu = &device->gpu;
    wfx_error err;
    wfx_gpu_launch call = {NULL, {2, CHANNELS}, WFX_GPU_GROUP_THREADS, args, arg_count};
    expect_ok(gpu->find_kernel(gpu, &wfx_gpu_mix, name, &call.kernel, &err), &err);
    expect_ok(gpu->launch(gpu, &call, &err), &err);
}

static void small_scale_rounds_once(void **state)
{
    wfx_device *device = *state;
    const float gain = -0.3f;
    double *input = test_noise(&(test_random){1}, SAMPLES);
    const wfx_bus in = rig_bus_create(device, CHANNELS, FRAMES, input);
    const wfx_bus out = rig_bus_create(device, CHANNELS, FRAMES, NULL);

    const wfx_gpu_arg args[] = {BUS_ARGS(out),     BUS_ARGS(in),   wfx_arg_u32(FRAMES),
                                wfx_arg_f32(gain), wfx_arg_f32(0), wfx_arg_u32(0)};
    launch(device, "scale", args, COUNT_OF(args));

    double *got = rig_bus_read(device, out);
    for (size_t i = 0; i < SAMPLES; i++)
        assert_true(got[i] == (float)(gain * input[i]));
    free(got);
    free(input);
    device->gpu.release(&device->gpu, in.gpu);
    device->gpu.release(&device->gpu, out.gpu);
}

/* A straight line from `from`, which it has until frame `first`, to `to` at frame `last`. */
typedef struct line {
    float from, to;
    int first, last;
} line;

static double line_at(line gain, size_t frame)
{
    const double share = ((double)frame - gain.first) / (gain.last - gain.first);
    return gain.from + ((double)gain.to - gain.from) * fmin(fmax(share, 0), 1);
}

#define LINE_ARGS(gain)                                                               \
    wfx_arg_f32((gain).to),                                                           \
        wfx_arg_f32(((gain).to - (gain).from) / (float)((gain).last - (gain).first)), \
        wfx_arg_u32((size_t)(gain).last)
#define TERM_ARGS(bus, gain) \
    BUS_ARGS(bus), LINE_ARGS(gain), wfx_arg_u32((size_t)((gain).last - (gain).first))

static void small_scale_follows_a_line_and_rests_at_its_end(void **state)
{
    wfx_device *device = *state;
    const line gain = {0.9f, -0.3f, -1, FRAMES - 20};
    double *input = test_noise(&(test_random){1}, SAMPLES);
    const wfx_bus in = rig_bus_create(device, CHANNELS, FRAMES, input);
    const wfx_bus out = rig_bus_create(device, CHANNELS, FRAMES, NULL);
    const wfx_gpu_arg args[] = {BUS_ARGS(out), BUS_ARGS(in), wfx_arg_u32(FRAMES), LINE_ARGS(gain)};
    launch(device, "scale", args, COUNT_OF(args));

    double *got = rig_bus_read(device, out);
    for (size_t i = 0; i < SAMPLES; i++)
        assert_true(fabs(got[i] - line_at(gain, i % FRAMES) * input[i]) <= 0x1p-22);
    free(got);
    free(input);
    device->gpu.release(&device->gpu, in.gpu);
    device->gpu.release(&device->gpu, out.gpu);
}

typedef struct mix_case {
    const mix_row *rows; /* NULL to pair the channels up in order */
    line a_gain, b_gain;
    bool in_place, a_is_nan;
    double tolerance;
} mix_case;

static double term(const double *input, int channel, double gain, size_t frame)
{
    return channel < 0 ? 0 : gain * input[(size_t)channel * FRAMES + frame];
}

/* Unless the mix is in place, `b` has a stride of its own: it is every second channel of a bus. */
static void check_mix(wfx_device *device, mix_case test)
{
    wfx_gpu *gpu = &device->gpu;
    const int spread = test.in_place ? 1 : 2;
    double *a_input = test_noise(&(test_random){2}, SAMPLES);
    double *b_input = test_noise(&(test_random){3}, (size_t)2 * SAMPLES);
    const wfx_bus a = rig_bus_create(device, CHANNELS, FRAMES, test.a_is_nan ? NULL : a_input);
    wfx_bus b = rig_bus_create(device, (uint32_t)(spread * CHANNELS), FRAMES, b_input);
    const wfx_bus out = test.in_place ? b : rig_bus_create(device, CHANNELS, FRAMES, NULL);
    b.stride *= (size_t)spread;
    wfx_error err;
    wfx_gpu_buffer *table = NULL;
    expect_ok(gpu->allocate(gpu, CHANNELS * sizeof(mix_row), &table, &err), &err);
    if (test.rows)
        expect_ok(gpu->write(gpu, table, 0, test.rows, CHANNELS * sizeof(mix_row), &err), &err);

    const wfx_gpu_arg args[] = {
        BUS_ARGS(out),         TERM_ARGS(a, test.a_gain),      TERM_ARGS(b, test.b_gain),
        wfx_arg_buffer(table), wfx_arg_u32(test.rows != NULL), wfx_arg_u32(FRAMES)};
    launch(device, "mix_rows", args, COUNT_OF(args));

    double *got = rig_bus_read(device, out);
    for (size_t i = 0; i < SAMPLES; i++) {
        const int channel = (int)(i / FRAMES);
        const size_t frame = i % FRAMES;
        const mix_row row = test.rows ? test.rows[channel] : (mix_row){channel, channel};
        const double b_gain = row.a_channel == MIX_PASS ? 1 : line_at(test.b_gain, frame);
        const double want = term(a_input, row.a_channel, line_at(test.a_gain, frame), frame) +
                            term(b_input, spread * row.b_channel, b_gain, frame);
        assert_true(fabs(got[i] - want) <= (row.a_channel == MIX_PASS ? 0 : test.tolerance));
    }
    free(got);
    free(a_input);
    free(b_input);
    gpu->release(gpu, table);
    gpu->release(gpu, a.gpu);
    gpu->release(gpu, b.gpu);
    if (!test.in_place)
        gpu->release(gpu, out.gpu);
}

static const line level = {0.7f, 0.7f, -1, 0}, inverse = {-0.2f, -0.2f, -1, 0}, off = {0, 0, -1, 0};

/* One began before the call and ends within it, and the other begins within it and ends later. */
static const line falling = {0.8f, 0, -50, 100}, rising = {-0.1f, 0.6f, 30, FRAMES + 9};

/* Two roundings of values below 1. */
static void small_mix_rows_sums_the_terms_that_are_there(void **state)
{
    static const mix_row rows[CHANNELS] = {
        {3, 0}, {0, MIX_NONE}, {MIX_NONE, 1}, {MIX_NONE, MIX_NONE}};
    check_mix(*state, (mix_case){rows, level, inverse, .tolerance = 0x1p-24});
    check_mix(*state, (mix_case){NULL, off, level, .a_is_nan = true, .tolerance = 0x1p-24});
}

/* The step and the gain are rounded too. */
static void small_mix_rows_moves_each_gain_but_not_that_of_a_row_that_passes(void **state)
{
    static const mix_row rows[CHANNELS] = {{1, 3}, {MIX_PASS, 2}, {2, MIX_NONE}, {MIX_PASS, 0}};
    check_mix(*state, (mix_case){rows, falling, rising, .tolerance = 0x1p-22});
    check_mix(*state, (mix_case){rows, level, off, .tolerance = 0x1p-24});
}

static void small_mix_rows_adds_to_its_output_in_place(void **state)
{
    check_mix(*state, (mix_case){NULL, rising, falling, .in_place = true, .tolerance = 0x1p-22});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_scale_rounds_once),
        cmocka_unit_test(small_scale_follows_a_line_and_rests_at_its_end),
        cmocka_unit_test(small_mix_rows_sums_the_terms_that_are_there),
        cmocka_unit_test(small_mix_rows_moves_each_gain_but_not_that_of_a_row_that_passes),
        cmocka_unit_test(small_mix_rows_adds_to_its_output_in_place),
    };
    return rig_run(argc, argv, tests, COUNT_OF(tests));
}

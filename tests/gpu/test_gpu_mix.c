/* The engine's gain and wet/dry kernels. */
#include "tests/gpu/rig.h"

#include <math.h>
#include <stdlib.h>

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

    const wfx_gpu_arg args[] = {BUS_ARGS(out), BUS_ARGS(in), wfx_arg_u32(FRAMES),
                                wfx_arg_f32(gain)};
    launch(device, "scale", args, COUNT_OF(args));

    double *got = rig_bus_read(device, out);
    for (size_t i = 0; i < SAMPLES; i++)
        assert_true(got[i] == (float)(gain * input[i]));
    free(got);
    free(input);
    device->gpu.release(&device->gpu, in.gpu);
    device->gpu.release(&device->gpu, out.gpu);
}

static double term(const double *input, int32_t channel, float gain, size_t frame)
{
    return channel < 0 ? 0 : gain * input[(size_t)channel * FRAMES + frame];
}

/* `b` is every second channel of a's buffer, from the second on. */
static void small_mix_rows_sums_the_terms_that_are_there(void **state)
{
    static const struct {
        int32_t a_channel, b_channel;
        float a_gain, b_gain;
    } rows[CHANNELS] = {
        {3, 0, 0.7f, -0.2f}, {0, -1, 0.9f, NAN}, {-1, 1, NAN, 0.4f}, {-1, -1, NAN, NAN}};
    wfx_device *device = *state;
    wfx_gpu *gpu = &device->gpu;
    double *input = test_noise(&(test_random){2}, SAMPLES);
    const wfx_bus out = rig_bus_create(device, CHANNELS, FRAMES, NULL);
    const wfx_bus a = rig_bus_create(device, CHANNELS, FRAMES, input);
    wfx_bus b = wfx_bus_skip(a, a.stride);
    b.stride *= 2;
    wfx_error err;
    wfx_gpu_buffer *table = NULL;
    expect_ok(gpu->allocate(gpu, sizeof rows, &table, &err), &err);
    expect_ok(gpu->write(gpu, table, 0, rows, sizeof rows, &err), &err);

    const wfx_gpu_arg args[] = {BUS_ARGS(out), BUS_ARGS(a), BUS_ARGS(b), wfx_arg_buffer(table),
                                wfx_arg_u32(FRAMES)};
    launch(device, "mix_rows", args, COUNT_OF(args));

    double *got = rig_bus_read(device, out);
    for (size_t i = 0; i < SAMPLES; i++) {
        const size_t row = i / FRAMES;
        const double want = term(input, rows[row].a_channel, rows[row].a_gain, i % FRAMES) +
                            term(input, 2 * rows[row].b_channel + 1, rows[row].b_gain, i % FRAMES);
        /* Two roundings of values below 1. */
        assert_true(fabs(got[i] - want) <= 0x1p-24);
    }
    free(got);
    free(input);
    gpu->release(gpu, table);
    gpu->release(gpu, a.gpu);
    gpu->release(gpu, out.gpu);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_scale_rounds_once),
        cmocka_unit_test(small_mix_rows_sums_the_terms_that_are_there),
    };
    return rig_run(argc, argv, tests, COUNT_OF(tests));
}

/* The example's depth glides alike on every path, however the sound is cut into calls. */
#include "tests/plugins/direct.h"

#include <math.h>
#include <stdlib.h>

#include "tests/gpu/rig.h"

enum { FRAMES = 3000, MAX_CALL = 300, NEAREST = 384, FRAMES_PER_MS = TEST_DIRECT_RATE_HZ / 1000 };

/* The third begins in the middle of the second, and the last outgrows the depth of open(). */
static const struct {
    uint32_t at, frames;
    const char *edit;
} glides[] = {
    {0, 0, "ensemble.depth=1ms"},
    {500, 1000, "ensemble.depth=5ms"},
    {1000, 1, "ensemble.depth=3.01ms"},
    {1001, 1499, "ensemble.depth=18ms"},
    {FRAMES, 0, NULL},
};

static double depth_ms(double frame)
{
    if (frame < 1000)
        return 1 + 4 * fmax(frame - 499, 0) / 1000;
    return 3.01 + (18 - 3.01) * fmin((frame - 1000) / 1499, 1);
}

/* One voice reads the input, joined up by straight lines, through a delay that a triangle sweeps.
 */
static void expect_the_formula(const double *got, const double *signal)
{
    const double turns_per_frame = floor(10.0 / TEST_DIRECT_RATE_HZ * 0x1p32) * 0x1p-32;
    double want[FRAMES];
    for (int i = 0; i < FRAMES; i++) {
        const double triangle = 1 - fabs(2 * fmod(i * turns_per_frame, 1) - 1);
        const double at = i - NEAREST - triangle * depth_ms(i) * FRAMES_PER_MS;
        const int older = (int)floor(at);
        want[i] = (older >= 0 ? (older + 1 - at) * signal[older] : 0) +
                  (older >= -1 ? (at - older) * signal[older + 1] : 0);
    }
    assert_true(test_residual_db(got, want, FRAMES) < -100);
}

static void play(wfx_bus in, wfx_bus out, wfx_gpu *gpu)
{
    test_direct plugin;
    test_random random = {in.domain + 1};
    wfx_glide_check check = {0};
    wfx_error err;
    expect_ok(
        test_direct_open(&plugin, "plugin file=" EXAMPLE " voices=1 rate=10Hz depth=0", 1, 0, &err),
        &err);
    test_direct_start(&plugin, in.domain, gpu, MAX_CALL);
    for (size_t i = 0; glides[i].edit; i++) {
        expect_ok(test_direct_glide(&plugin, glides[i].edit, glides[i].frames, &check, &err), &err);
        for (uint32_t done = glides[i].at, frames; done < glides[i + 1].at; done += frames) {
            frames =
                test_random_between(&random, 1, (uint32_t)fmin(MAX_CALL, glides[i + 1].at - done));
            expect_ok(plugin.path->process(plugin.state, wfx_bus_skip(in, done),
                                           wfx_bus_skip(out, done), frames, &err),
                      &err);
        }
    }
    assert_int_equal(check.tail_frames, 2 * NEAREST + 18 * FRAMES_PER_MS);
    test_direct_close(&plugin);
}

static void small_glides_on_the_host(void **state)
{
    (void)state;
    double *signal = test_noise(&(test_random){1}, FRAMES), got[FRAMES];
    play((wfx_bus){WFX_DOMAIN_F64, 1, .f64 = signal}, (wfx_bus){WFX_DOMAIN_F64, 1, .f64 = got},
         NULL);
    expect_the_formula(got, signal);

    float in[FRAMES], out[FRAMES];
    for (size_t i = 0; i < FRAMES; i++)
        in[i] = (float)signal[i];
    play((wfx_bus){WFX_DOMAIN_F32, 1, .f32 = in}, (wfx_bus){WFX_DOMAIN_F32, 1, .f32 = out}, NULL);
    for (size_t i = 0; i < FRAMES; i++)
        got[i] = out[i];
    expect_the_formula(got, signal);
    free(signal);
}

static void small_glides_on_the_gpu(void **state)
{
    wfx_device *device = *state;
    double *signal = test_noise(&(test_random){1}, FRAMES);
    const wfx_bus in = rig_bus_create(device, 1, FRAMES, signal),
                  out = rig_bus_create(device, 1, FRAMES, NULL);
    play(in, out, &device->gpu);
    double *got = rig_bus_read(device, out);
    expect_the_formula(got, signal);
    device->gpu.release(&device->gpu, in.gpu);
    device->gpu.release(&device->gpu, out.gpu);
    free(got);
    free(signal);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_glides_on_the_host),
        cmocka_unit_test(small_glides_on_the_gpu),
    };
    return rig_run(argc, argv, tests, COUNT_OF(tests));
}

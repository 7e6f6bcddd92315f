/* The passes over a whole bus, at every SIMD level of this processor. */
#include <math.h>
#include <stdbool.h>

#include "kernels/cpu/bus.h"
#include "kernels/cpu/simd.h"
#include "tests/support/signals.h"

enum { CHANNELS = 3, IN_STRIDE = 601, OUT_STRIDE = 611, SAMPLES = (CHANNELS + 1) * OUT_STRIDE };

static const size_t lengths[] = {0, 1, 3, 4, 15, 16, 17, 43, 64, 511, 512, 599};

static void check_writing(size_t frames, size_t offset, bool adds)
{
    float in[SAMPLES], out[SAMPLES], want[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        in[i] = (float)i;
        out[i] = want[i] = 0.5f - (float)(i % 7);
    }
    for (size_t channel = 0; channel < CHANNELS; channel++)
        for (size_t i = 0; i < frames; i++) {
            float *sample = &want[offset + channel * OUT_STRIDE + i];
            *sample = (adds ? *sample : 0) + (float)(1 + channel * IN_STRIDE + i);
        }
    const wfx_bus_kernels *kernels = WFX_SIMD_PICK(wfx_bus);
    const wfx_bus to = {WFX_DOMAIN_F32, CHANNELS, offset, OUT_STRIDE, .f32 = out};
    const wfx_bus from = {WFX_DOMAIN_F32, CHANNELS + 1, 1, IN_STRIDE, .f32 = in};
    (adds ? kernels->add : kernels->copy)(to, from, frames);
    assert_memory_equal(out, want, sizeof want);
}

static void copy_and_add_write_their_frames_and_no_others(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        for (size_t offset = 0; offset < 4; offset++) {
            check_writing(lengths[i], offset, false);
            check_writing(lengths[i], offset, true);
        }
}

static void the_peak_is_found_in_any_channel_and_not_between_them(void **state)
{
    (void)state;
    enum { FRAMES = 43, STRIDE = 45 };
    const float peaks[] = {0.75f, -2, -INFINITY, -NAN};
    float samples[CHANNELS * STRIDE];
    const wfx_bus bus = {WFX_DOMAIN_F32, CHANNELS, 0, STRIDE, .f32 = samples};
    for (size_t at = 0; at < COUNT_OF(samples); at++)
        for (size_t kind = 0; kind < COUNT_OF(peaks); kind++) {
            for (size_t i = 0; i < COUNT_OF(samples); i++)
                samples[i] = i == at ? peaks[kind] : i % 2 ? 0.25f : -0.5f;
            const float want = at % STRIDE < FRAMES ? fabsf(peaks[kind]) : 0.5f;
            const float got = WFX_SIMD_PICK(wfx_bus)->peak(bus, FRAMES);
            assert_true(isnan(want) ? isnan(got) : got == want);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copy_and_add_write_their_frames_and_no_others),
        cmocka_unit_test(the_peak_is_found_in_any_channel_and_not_between_them),
    };
    int failures = 0;
    for (int level = (int)wfx_simd_level(); level >= 0; level--) {
        wfx_simd_limit((wfx_simd)level);
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failures;
}

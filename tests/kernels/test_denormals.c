/* Flushing to zero, which each architecture turns on in its own way. */
#include "tests/support/signals.h"

#include <float.h>

#include "host/base/denormals.h"
#include "kernels/cpu/mix.h"
#include "kernels/cpu/simd.h"

enum { FRAMES = 35 }; /* whole vectors at any level, and a remainder */

static void expect_mixed(float sample, float gain, float want)
{
    float in[FRAMES], out[FRAMES];
    for (size_t i = 0; i < FRAMES; i++)
        in[i] = sample;
    WFX_SIMD_PICK(wfx_mix)->mix(out, in, gain, in, gain, FRAMES);
    for (size_t i = 0; i < FRAMES; i++)
        assert_memory_equal(&out[i], &want, sizeof want);
}

static void denormals_are_zero_until_the_mode_is_restored(void **state)
{
    (void)state;
    const uint32_t mode = wfx_flush_denormals();
    expect_mixed(FLT_MIN, 0.25f, 0);
    expect_mixed(FLT_MIN / 2, 4, 0);
    wfx_set_float_mode(mode);
    expect_mixed(FLT_MIN, 0.25f, FLT_MIN / 2);
    expect_mixed(FLT_MIN / 2, 4, 4 * FLT_MIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(denormals_are_zero_until_the_mode_is_restored)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

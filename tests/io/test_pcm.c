/* Each SIMD level of the PCM kernels against scalar definitions. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/pcm/pcm.h"
#include "kernels/cpu/simd.h"
#include "tests/support/signals.h"

extern const wfx_pcm_kernels wfx_pcm_wide;

enum { GUARD = 0x5A, GUARD_BYTES = 64, MAX_COUNT = 133 };

static void *guarded(size_t bytes)
{
    void *memory = malloc(bytes + GUARD_BYTES);
    assert_non_null(memory);
    return memset(memory, GUARD, bytes + GUARD_BYTES);
}

static void expect_guard(const void *memory, size_t from_byte, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        assert_int_equal(((const uint8_t *)memory)[from_byte + i], GUARD);
}

static wfx_samples new_samples(wfx_domain domain, size_t count)
{
    wfx_samples samples = {.domain = domain, .count = count};
    samples.f32 = guarded(count * wfx_sample_bytes(domain));
    return samples;
}

static void free_samples(wfx_samples samples)
{
    expect_guard(samples.f32, samples.count * wfx_sample_bytes(samples.domain), GUARD_BYTES);
    free(samples.f32);
}

static double get(wfx_samples samples, size_t i)
{
    return samples.domain == WFX_DOMAIN_F64 ? samples.f64[i] : samples.f32[i];
}

static void set(wfx_samples samples, size_t i, double value)
{
    if (samples.domain == WFX_DOMAIN_F64)
        samples.f64[i] = value;
    else
        samples.f32[i] = (float)value;
}

static void check_transposes(const wfx_pcm_kernels *pcm, test_random *random)
{
    static const uint32_t counts[] = {1, 2, 3, 4, 5, 7, 14, 16, 33};
    const uint32_t channels = counts[test_random_between(random, 0, COUNT_OF(counts) - 1)];
    const size_t frames = test_random_between(random, 0, 200), stride = frames + 3;
    const wfx_domain woven_domain = test_random_between(random, WFX_DOMAIN_F64, WFX_DOMAIN_F32);
    const wfx_domain bus_domain = test_random_between(random, WFX_DOMAIN_F64, WFX_DOMAIN_F32);
    const wfx_samples in = new_samples(woven_domain, frames * channels);
    const wfx_samples back = new_samples(woven_domain, frames * channels);
    const wfx_samples planar = new_samples(bus_domain, stride * channels);
    const wfx_bus bus = {bus_domain, channels, 3, stride, {planar.f64}};
    for (size_t i = 0; i < in.count; i++)
        set(in, i, test_random_sample(random));

    pcm->deinterleave(bus, in);
    pcm->interleave(back, bus);
    for (size_t i = 0; i < in.count; i++) {
        assert_true(get(planar, 3 + i % channels * stride + i / channels) == get(in, i));
        assert_true(get(back, i) == get(in, i));
    }
    const size_t bytes = wfx_sample_bytes(bus_domain);
    for (size_t channel = 0; channel < channels; channel++)
        expect_guard(planar.f32, channel * stride * bytes, 3 * bytes);
    free_samples(in);
    free_samples(back);
    free_samples(planar);
}

/* Quarter steps around the rails and around zero, where rounding is decided, or else anything. */
static double awkward_sample(test_random *random, double full)
{
    const double near = (int)test_random_between(random, 0, 3) - 1;
    if (near > 1)
        return 1.5 * test_random_sample(random);
    return near + ((int)test_random_between(random, 0, 16) - 8) / (4 * full);
}

static void check_integers(const wfx_pcm_kernels *pcm, test_random *random, wfx_domain domain,
                           unsigned bytes, size_t count)
{
    const double full = ldexp(1, 8 * (int)bytes - 1);
    const wfx_samples in = new_samples(domain, count), back = new_samples(domain, count);
    int32_t *integers = guarded(count * sizeof *integers);
    void *packed = guarded(count * bytes);
    for (size_t i = 0; i < count; i++)
        set(in, i, awkward_sample(random, full));

    size_t clamped = pcm->quantize(integers, in, 8 * bytes);
    if (bytes == 2 || bytes == 3)
        pcm->pack(packed, integers, count, bytes);
    if (bytes > 1)
        pcm->unpack(back, bytes == 4 ? integers : packed, bytes);
    for (size_t i = 0; i < count; i++) {
        const double rounded = rint(get(in, i) * full), want = fmax(-full, fmin(rounded, full - 1));
        clamped -= want != rounded;
        assert_true(integers[i] * 0x1p-31 == want / full);
        assert_true(bytes == 1 || get(back, i) == want / full);
    }
    assert_int_equal(clamped, 0);
    expect_guard(integers, count * sizeof *integers, GUARD_BYTES);
    expect_guard(packed, count * bytes, GUARD_BYTES);
    free(integers);
    free(packed);
    free_samples(in);
    free_samples(back);
}

static void check_measure(const wfx_pcm_kernels *pcm, test_random *random, wfx_domain domain,
                          uint32_t count)
{
    const wfx_samples samples = new_samples(domain, count);
    wfx_pcm_level want = {0};
    for (size_t i = 0; i < count; i++) {
        set(samples, i, awkward_sample(random, 0x1p15));
        want.peak = fmax(want.peak, fabs(get(samples, i)));
        want.overs += fabs(get(samples, i)) > 1;
    }
    assert_true(pcm->measure(samples).peak == want.peak);
    assert_int_equal(pcm->measure(samples).overs, want.overs);
    set(samples, test_random_between(random, 0, count - 1), count % 2 ? NAN : -INFINITY);
    assert_true(!isfinite(pcm->measure(samples).peak));
    free_samples(samples);
}

/* The triangle over [-1, 1] has mean 0 and variance 1/6, and white noise no correlation. */
static void check_dither(const wfx_pcm_kernels *pcm)
{
    enum { COUNT = 100000, CUT = 12345 };
    double *whole = calloc(2 * (size_t)COUNT, sizeof *whole), *cut = whole + COUNT;
    pcm->dither(whole, COUNT, 16, 0);
    wfx_pcm_baseline.dither(cut, CUT, 16, 0);
    pcm->dither(cut + CUT, COUNT - CUT, 16, CUT);
    assert_memory_equal(whole, cut, COUNT * sizeof *whole);

    double mean = 0, variance = 0, correlation = 0;
    for (size_t i = 1; i < COUNT; i++) {
        const double steps = whole[i] * 32768;
        assert_true(fabs(steps) <= 1);
        mean += steps / COUNT;
        variance += steps * steps / COUNT;
        correlation += steps * whole[i - 1] * 32768 / COUNT;
    }
    assert_true(fabs(mean) < 0.005 && fabs(6 * variance - 1) < 0.02 && fabs(correlation) < 0.003);
    free(whole);
}

static void check_kernels(const wfx_pcm_kernels *pcm)
{
    test_random random = {1};
    for (int round = 0; round < 600; round++)
        check_transposes(pcm, &random);
    for (uint32_t count = 0; count <= MAX_COUNT; count++) {
        for (wfx_domain domain = WFX_DOMAIN_F64; domain <= WFX_DOMAIN_F32; domain++) {
            check_measure(pcm, &random, domain, count + 1);
            for (unsigned bytes = 1; bytes <= (domain == WFX_DOMAIN_F64 ? 4u : 3u); bytes++)
                check_integers(pcm, &random, domain, bytes, count);
        }
    }
    check_dither(pcm);
}

static void every_level_of_this_processor(void **state)
{
    (void)state;
    for (int level = (int)wfx_simd_level(); level >= WFX_SIMD_BASELINE; level--) {
        wfx_simd_limit((wfx_simd)level);
        check_kernels(wfx_pcm());
    }
}

static void the_sixteen_lane_source(void **state)
{
    (void)state;
    check_kernels(&wfx_pcm_wide);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_level_of_this_processor),
                                       cmocka_unit_test(the_sixteen_lane_source)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

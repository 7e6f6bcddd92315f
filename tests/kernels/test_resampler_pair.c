/* The resampler pair against sines and impulses, with a plain delay as the effect inside it. */
#include "tests/support/signals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "kernels/cpu/resampler_pair.h"
#include "kernels/cpu/simd.h"

enum { MAX_CALL_FRAMES = 300, INPUTS = 2, OUTPUTS = 3 };

static const uint32_t usual_hz[] = {44100, 48000, 88200, 96000, 192000};
static const uint32_t awkward_hz[][2] = {{44100, 48001}, {48001, 48000}, {8000, 44100},
                                         {1000, 768000}, {1001, 767999}, {768000, 44100},
                                         {48000, 48000}};

/* What resampling_filter.h states for one filter. */
typedef struct promise {
    double frames, pass_hz, stop_hz, error;
} promise;

static promise promise_for(const wfx_resampler_pair_setup *setup)
{
    const double lower_hz = fmin(setup->outer_hz, setup->inner_hz);
    if (lower_hz <= 44100)
        return (promise){65, 0.4535 * lower_hz, 0.5465 * lower_hz, pow(10, -94.0 / 20)};
    if (lower_hz == 48000)
        return (promise){71, 20000, 25500, 1e-6};
    return (promise){128, 0.436 * lower_hz, 0.5 * lower_hz, 1e-6};
}

/* Every input has one signal, times its number from 1. Output c is input c % INPUTS. */
typedef struct rendering {
    wfx_bus inner, out; /* `inner` is before the effect */
    size_t inner_frames;
} rendering;

static void put(wfx_bus bus, size_t channel, size_t frame, double value)
{
    if (bus.domain == WFX_DOMAIN_F64)
        wfx_bus_f64(bus, channel)[frame] = value;
    else
        wfx_bus_f32(bus, channel)[frame] = (float)value;
}

/* In calls of random lengths, or with no `random` of the longest. It works in place. */
static rendering run_pair(wfx_resampler_pair *pair, const wfx_resampler_pair_setup *setup,
                          const double *signal, size_t frames, test_random *random)
{
    const size_t inner_frames = wfx_divide_up(frames * setup->inner_hz, setup->outer_hz);
    rendering result = {wfx_memory_bus(setup->domain, INPUTS, inner_frames),
                        wfx_memory_bus(setup->domain, OUTPUTS, frames), 0};
    const wfx_bus delayed =
        wfx_memory_bus(setup->domain, OUTPUTS, inner_frames + setup->inner_latency_frames);
    for (size_t channel = 0; channel < INPUTS; channel++)
        for (size_t i = 0; i < frames; i++)
            put(result.out, channel, i, signal[i] * (double)(channel + 1));

    for (size_t done = 0, call; done < frames; done += call) {
        const uint32_t longest = random && test_random_between(random, 0, 3) ? 3 : MAX_CALL_FRAMES;
        call = wfx_min(random ? test_random_between(random, 0, longest) : longest, frames - done);
        wfx_bus inner;
        const size_t at = result.inner_frames;
        const size_t got =
            wfx_resampler_pair_down(pair, wfx_bus_skip(result.out, done), call, &inner);
        assert_true(got <= wfx_resampler_pair_max_inner_frames(setup));
        assert_int_equal(at + got, wfx_divide_up((done + call) * setup->inner_hz, setup->outer_hz));
        for (size_t channel = 0; channel < OUTPUTS; channel++) {
            for (size_t i = 0; i < got; i++) {
                const double sample = wfx_bus_sample(inner, channel % INPUTS, i);
                put(result.inner, channel % INPUTS, at + i, sample);
                put(delayed, channel, at + i + setup->inner_latency_frames, sample);
            }
        }
        wfx_resampler_pair_up(pair, wfx_bus_skip(delayed, at), wfx_bus_skip(result.out, done));
        result.inner_frames += got;
    }
    wfx_memory_release(delayed.f32);
    return result;
}

static wfx_resampler_pair *create(const wfx_resampler_pair_setup *setup)
{
    wfx_resampler_pair *pair;
    wfx_error err;
    expect_ok(wfx_resampler_pair_create(setup, &pair, &err), &err);
    return pair;
}

static void release(rendering result)
{
    wfx_memory_release(result.inner.f32);
    wfx_memory_release(result.out.f32);
}

/* Enough for the filters to fill, and then to put out a few frames of the lower rate. */
static size_t test_frames(const wfx_resampler_pair_setup *setup)
{
    return wfx_resampler_pair_latency_frames(setup) + wfx_resampler_pair_tail_frames(setup) * 5 / 4;
}

/* The largest error of any channel, from frame `first` on, against a cosine. */
static double cosine_error(wfx_bus bus, size_t first, size_t end, double gain, double cycles,
                           double delay_frames)
{
    double worst = 0;
    assert_true(first + 8 <= end);
    for (size_t i = first; i < end; i++) {
        const double want = gain * cos(2 * M_PI * cycles * ((double)i - delay_frames));
        for (size_t channel = 0; channel < bus.channels; channel++) {
            const double got = wfx_bus_sample(bus, channel, i) / (double)(channel % INPUTS + 1);
            assert_true(isfinite(got));
            worst = fmax(worst, fabs(got - want));
        }
    }
    return worst;
}

/* `gain` is 1 in the pass band and 0 in the stop band. */
static void check_tone(wfx_resampler_pair *pair, const wfx_resampler_pair_setup *setup, double hz,
                       double gain)
{
    const size_t frames = test_frames(setup), latency = wfx_resampler_pair_latency_frames(setup);
    double *tone = calloc(frames, sizeof *tone);
    for (size_t i = 0; i < frames; i++)
        tone[i] = cos(2 * M_PI * hz / setup->outer_hz * (double)i);
    wfx_resampler_pair_reset(pair);
    const rendering got = run_pair(pair, setup, tone, frames, NULL);

    const promise stated = promise_for(setup);
    const double length = stated.frames * setup->inner_hz / fmin(setup->outer_hz, setup->inner_hz);
    const double there = cosine_error(got.inner, (size_t)length + 2, got.inner_frames, gain,
                                      hz / setup->inner_hz, length / 2);
    const double back = cosine_error(got.out, latency + wfx_resampler_pair_tail_frames(setup),
                                     frames, gain, hz / setup->outer_hz, (double)latency);
    /* In the pass band, the ripple and the images can add up, and do so each way. */
    const double limit = (1 + gain) * stated.error;
    if (there > limit || back > 2 * limit)
        fail_msg("%g Hz from %u to %u Hz: %.1f dB there, %.1f dB back", hz, setup->outer_hz,
                 setup->inner_hz, 20 * log10(there), 20 * log10(back));
    release(got);
    free(tone);
}

static void check_bands(const wfx_resampler_pair_setup *setup)
{
    const promise stated = promise_for(setup);
    wfx_resampler_pair *pair = create(setup);
    static const double shares[] = {0, 0.37, 1};
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        check_tone(pair, setup, shares[i] * stated.pass_hz, 1);
        const double stop_band_hz = 0.5 * setup->outer_hz - stated.stop_hz;
        if (stop_band_hz > 0)
            check_tone(pair, setup, stated.stop_hz + shares[i] * stop_band_hz, 0);
    }
    wfx_resampler_pair_destroy(pair);
}

static void check_impulse(const wfx_resampler_pair_setup *setup)
{
    const size_t at = 3, frames = at + test_frames(setup);
    const size_t centre = at + wfx_resampler_pair_latency_frames(setup);
    const size_t end = centre + wfx_resampler_pair_tail_frames(setup);
    double *impulse = calloc(frames, sizeof *impulse);
    impulse[at] = 1;
    wfx_resampler_pair *pair = create(setup);
    const rendering got = run_pair(pair, setup, impulse, frames, NULL);

    /* A response that passes 0 Hz whole sums to 1, and its centre of mass is its delay. */
    double sum = 0, moment = 0;
    for (size_t i = 0; i < frames; i++) {
        const double sample = wfx_bus_sample(got.out, 0, i);
        assert_true(i <= end || sample == 0);
        sum += sample;
        moment += sample * ((double)i - (double)centre);
    }
    assert_true(fabs(sum - 1) < 1e-4);
    assert_true(fabs(moment) < 1e-4 * (double)(end - centre));
    release(got);
    wfx_resampler_pair_destroy(pair);
    free(impulse);
}

static void check_calls_and_precisions(const wfx_resampler_pair_setup *setup)
{
    test_random random = {setup->inner_hz};
    const size_t frames =
        test_frames(setup) * (setup->outer_hz < 200000 && setup->inner_hz < 200000 ? 8 : 1);
    double *noise = test_noise(&random, frames);
    wfx_resampler_pair_setup other = *setup;
    other.domain = WFX_DOMAIN_F64;
    wfx_resampler_pair *pair = create(setup), *reference = create(&other);
    const rendering whole = run_pair(pair, setup, noise, frames, NULL);
    wfx_resampler_pair_reset(pair);
    const rendering cut = run_pair(pair, setup, noise, frames, &random);
    const rendering want = run_pair(reference, &other, noise, frames, &random);

    assert_memory_equal(cut.out.f32, whole.out.f32, wfx_bus_bytes(whole.out));
    for (size_t i = 0; i < frames; i++)
        noise[i] = wfx_bus_sample(whole.out, 0, i);
    const double residual_db = test_residual_db(noise, wfx_bus_f64(want.out, 0), frames);
    if (residual_db > -115)
        fail_msg("from %u to %u Hz: %.1f dB", setup->outer_hz, setup->inner_hz, residual_db);
    release(whole);
    release(cut);
    release(want);
    wfx_resampler_pair_destroy(pair);
    wfx_resampler_pair_destroy(reference);
    free(noise);
}

static void check_both_ways(void (*check)(const wfx_resampler_pair_setup *), uint32_t a_hz,
                            uint32_t b_hz, wfx_domain domain)
{
    check(&(wfx_resampler_pair_setup){a_hz, b_hz, INPUTS, OUTPUTS, MAX_CALL_FRAMES, 7, domain});
    check(&(wfx_resampler_pair_setup){b_hz, a_hz, INPUTS, OUTPUTS, MAX_CALL_FRAMES, 1, domain});
}

static void check_all_rates(void (*check)(const wfx_resampler_pair_setup *), wfx_domain domain)
{
    for (size_t a = 0; a < COUNT_OF(usual_hz); a++)
        for (size_t b = 0; b < a; b++)
            check_both_ways(check, usual_hz[a], usual_hz[b], domain);
    for (size_t i = 0; i < COUNT_OF(awkward_hz); i++)
        check_both_ways(check, awkward_hz[i][0], awkward_hz[i][1], domain);
}

static void the_pass_band_is_only_delayed_and_the_stop_band_is_removed(void **state)
{
    (void)state;
    check_all_rates(check_bands, WFX_DOMAIN_F32);
}

static void an_impulse_comes_after_the_latency_and_ends_with_the_tail(void **state)
{
    (void)state;
    check_all_rates(check_impulse, WFX_DOMAIN_F64);
}

static void calls_of_any_length_give_the_same_bits_and_match_float64(void **state)
{
    (void)state;
    check_all_rates(check_calls_and_precisions, WFX_DOMAIN_F32);
}

static void narrower_simd_levels_match_float64_too(void **state)
{
    (void)state;
    const wfx_simd widest = wfx_simd_level();
    for (wfx_simd level = WFX_SIMD_BASELINE; level < widest; level++) {
        wfx_simd_limit(level);
        check_both_ways(check_calls_and_precisions, 44100, 96000, WFX_DOMAIN_F32);
        check_both_ways(check_calls_and_precisions, 44100, 48001, WFX_DOMAIN_F32);
    }
    wfx_simd_limit(widest);
}

static void the_pair_adds_under_a_millisecond_and_a_half(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(usual_hz) * COUNT_OF(usual_hz); i++) {
        wfx_resampler_pair_setup setup = {.outer_hz = usual_hz[i / COUNT_OF(usual_hz)],
                                          .inner_hz = usual_hz[i % COUNT_OF(usual_hz)]};
        for (; setup.inner_latency_frames < 640; setup.inner_latency_frames++)
            assert_true((double)wfx_resampler_pair_latency_frames(&setup) / setup.outer_hz -
                            (double)setup.inner_latency_frames / setup.inner_hz <
                        1.5e-3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pass_band_is_only_delayed_and_the_stop_band_is_removed),
        cmocka_unit_test(an_impulse_comes_after_the_latency_and_ends_with_the_tail),
        cmocka_unit_test(calls_of_any_length_give_the_same_bits_and_match_float64),
        cmocka_unit_test(narrower_simd_levels_match_float64_too),
        cmocka_unit_test(the_pair_adds_under_a_millisecond_and_a_half),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

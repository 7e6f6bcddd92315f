/* The true-peak detector, and the bound by which its users skip it. */
#include "tests/support/signals.h"

#include <math.h>

#include "kernels/cpu/true_peak.h"

enum { SPAN = WFX_PEAK_HISTORY + 1 };

static wfx_peak_filters filters;
static wfx_peak_detector detector;

static void start(uint32_t rate_hz)
{
    wfx_peak_filters_design(&filters, rate_hz);
    wfx_peak_detector_init(&detector, &filters);
}

static void a_tone_reads_its_amplitude_whatever_its_phase(void **state)
{
    (void)state;
    float wave[WFX_PEAK_HISTORY + WFX_PEAK_MAX_FRAMES];
    start(48000);
    for (int cycle = 3; cycle <= 8; cycle++) {
        for (int phase = 0; phase < 32; phase++) {
            for (size_t i = 0; i < COUNT_OF(wave); i++)
                wave[i] = (float)sin(2 * M_PI * ((double)i + phase / 32.0) / cycle);
            float peaks[WFX_PEAK_MAX_FRAMES] = {0};
            wfx_peak_detector_raise(&detector, wave + WFX_PEAK_HISTORY, WFX_PEAK_MAX_FRAMES, false,
                                    peaks);
            assert_true(fabs(20 * log10(detector.mix->peak(peaks, WFX_PEAK_MAX_FRAMES))) < 0.12);
        }
    }
}

/* The most that a filter can make of samples within `height` whose second differences are within
 * `bend`. Its taps on either side of the middle two are summed twice, towards those. */
static double most_of(const double *taps, double height, double bend)
{
    double rest[SPAN], sum = 0;
    for (size_t i = 0; i < SPAN; i++)
        rest[i] = taps[i];
    for (size_t i = 0; i < WFX_PEAK_DELAY - 1; i++) {
        const size_t j = SPAN - 1 - i;
        sum += fabs(rest[i]) + fabs(rest[j]);
        rest[i + 1] += 2 * rest[i];
        rest[i + 2] -= rest[i];
        rest[j - 1] += 2 * rest[j];
        rest[j - 2] -= rest[j];
    }
    return bend * sum + height * (fabs(rest[WFX_PEAK_DELAY - 1]) + fabs(rest[WFX_PEAK_DELAY]));
}

static double most_of_point(const wfx_peak_point *point, double height, double bend)
{
    double taps[SPAN] = {0}, margin[SPAN] = {0};
    for (size_t i = 0; i < point->sample_taps; i++)
        taps[WFX_PEAK_DELAY - point->sample_taps / 2 + i] = point->samples[i];
    for (size_t i = 0; i < WFX_PEAK_LONG_TAPS; i++) {
        for (size_t ago = 0; ago < point->midpoint_taps; ago++)
            taps[ago + i] += point->midpoints[ago] * filters.midpoint[i];
        margin[WFX_PEAK_MIDPOINT_TAPS / 2 + i] = filters.margin[i];
    }
    return most_of(taps, height, bend) + point->margin_share * most_of(margin, height, bend);
}

/* A constant has a height of 1 and no bend, and the fastest wave has a bend of 4. */
static void no_input_can_pass_the_bound(void **state)
{
    (void)state;
    float constant[SPAN], fastest[SPAN];
    for (size_t i = 0; i < SPAN; i++) {
        constant[i] = 1;
        fastest[i] = i % 2 ? 1 : -1;
    }
    for (uint32_t rate_hz = 48000; rate_hz <= 96000; rate_hz *= 2) {
        start(rate_hz);
        const double per_height = wfx_peak_detector_bound(&detector, constant + SPAN - 1, 1);
        const double per_bend =
            (wfx_peak_detector_bound(&detector, fastest + SPAN - 1, 1) - per_height) / 4;
        const wfx_peak_point midpoint = {
            .midpoint_taps = WFX_PEAK_MIDPOINT_TAPS, .midpoints = {0, 1, 0}, .margin_share = 1};
        for (size_t i = 0; i <= filters.point_count; i++) {
            const wfx_peak_point *point = i ? &filters.points[i - 1] : &midpoint;
            assert_true(most_of_point(point, 1, 0) < per_height);
            assert_true(most_of_point(point, 0, 1) < per_bend);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tone_reads_its_amplitude_whatever_its_phase),
        cmocka_unit_test(no_input_can_pass_the_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

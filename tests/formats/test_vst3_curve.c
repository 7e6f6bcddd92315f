/* The copy of a VST3 control's curve, against the shapes that plugins use. */
#include <math.h>
#include <stdlib.h>

#include "host/plugins/vst3/curve.h"
#include "tests/support/signals.h"

typedef struct shape {
    double (*normalise)(double number);
    double min, max;
    double from, to; /* the part that is checked, in equal ratios if it is positive */
    double limit;
} shape;

static double line(double number)
{
    return (number + 24) / 36;
}

static double frequency(double hz)
{
    return (float)(log(hz / 10) / log(2400));
}

static double skewed_time(double seconds)
{
    return cbrt(seconds / 20);
}

/* From -80 to +40 dB, and flat below. */
static double fader(double factor)
{
    return fmax((20 * log10(factor) + 80) / 120, 0);
}

static double level(double db)
{
    return pow(10, (db - 6) / 20);
}

static double steps(double number)
{
    return round(2 * number) / 8;
}

static double source(const void *context, double number)
{
    return ((const shape *)context)->normalise(number);
}

static void copies_follow_their_sources(void **state)
{
    (void)state;
    enum { POINTS = 1009 };
    static const shape shapes[] = {
        {line, -24, 12, -24, 12, 1e-15},      {frequency, 10, 24000, 10, 24000, 2e-6},
        {skewed_time, 0, 20, 1e-6, 20, 2e-6}, {fader, 0, 100, 1e-6, 100, 2e-6},
        {level, -INFINITY, 6, -200, 6, 2e-6}, {steps, 0, 4, 0, 4, 1e-15},
    };
    for (const shape *each = shapes; each < shapes + sizeof shapes / sizeof *shapes; each++) {
        wfx_vst3_curve curve;
        assert_true(wfx_vst3_curve_fit(&curve, source, each, each->min, each->max));
        for (int i = 0; i <= POINTS; i++) {
            const double t = (double)i / POINTS;
            const double number = each->from > 0 ? each->from * pow(each->to / each->from, t)
                                                 : each->from + t * (each->to - each->from);
            const double error = fabs(wfx_vst3_curve_at(&curve, number) - each->normalise(number));
            if (!(error <= each->limit))
                fail_msg("shape %td is off by %g at %g", each - shapes, error, number);
        }
        assert_true(fabs(wfx_vst3_curve_at(&curve, each->min)) <= each->limit);
        assert_true(each->normalise != line || curve.count == 1);
        free(curve.segments);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(copies_follow_their_sources)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

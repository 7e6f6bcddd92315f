#include "host/plugins/vst3/curve.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SEGMENTS = 512 };

/* Above the rounding errors of a plugin that works in float32. */
static const double tolerance = 1e-6;

/* Stands in for an infinite bound, such as a level's in dB. */
static const double far_bound = 1e6;

typedef struct wfx_vst3_segment {
    double from, to;
    double first, middle, last; /* the values */
    double error;
} segment;

static double parabola(const segment *self, double t)
{
    return self->first * (1 - t) * (1 - 2 * t) + self->middle * 4 * t * (1 - t) +
           self->last * t * (2 * t - 1);
}

static segment fit_segment(wfx_vst3_curve_source *source, const void *context, double from,
                           double to)
{
    segment made = {
        from,      to, source(context, from), source(context, (from + to) / 2), source(context, to),
        .error = 0};
    /* No split would bring a jump within the tolerance, so the splitting stops here. */
    if (to - from <= 1e-7 * fabs(to) + 1e-12)
        return made;
    /* A parabola is furthest from a cubic at these two places. They are irrational, so even steps
     * do not pass for a line. */
    for (int side = -1; side <= 1; side += 2) {
        const double t = 0.5 + side / sqrt(12);
        made.error =
            fmax(made.error, fabs(parabola(&made, t) - source(context, from + t * (to - from))));
    }
    return made;
}

/* Halves the worst segment until all are good. */
bool wfx_vst3_curve_fit(wfx_vst3_curve *curve, wfx_vst3_curve_source *source, const void *context,
                        double min, double max)
{
    segment all[MAX_SEGMENTS];
    all[0] = fit_segment(source, context, isfinite(min) ? min : -far_bound,
                         isfinite(max) ? max : far_bound);
    size_t count = 1;
    for (; count < MAX_SEGMENTS; count++) {
        size_t worst = 0;
        for (size_t i = 1; i < count; i++)
            worst = all[i].error > all[worst].error ? i : worst;
        if (!(all[worst].error > tolerance))
            break;
        const double from = all[worst].from, to = all[worst].to;
        memmove(all + worst + 1, all + worst, (count - worst) * sizeof *all);
        all[worst] = fit_segment(source, context, from, (from + to) / 2);
        all[worst + 1] = fit_segment(source, context, (from + to) / 2, to);
    }
    *curve = (wfx_vst3_curve){malloc(count * sizeof *all), count};
    if (curve->segments)
        memcpy(curve->segments, all, count * sizeof *all);
    return curve->segments != NULL;
}

double wfx_vst3_curve_at(const wfx_vst3_curve *curve, double number)
{
    size_t low = 0;
    for (size_t high = curve->count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        *(number < curve->segments[middle].from ? &high : &low) = middle;
    }
    const segment *found = &curve->segments[low];
    const double t = (number - found->from) / (found->to - found->from);
    return fmin(fmax(parabola(found, fmin(fmax(t, 0), 1)), 0), 1);
}

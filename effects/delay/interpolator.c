#include "effects/delay/interpolator.h"

#include <math.h>

#include <warpfx/counts.h>

/* With all the taps, the error is below -90 dB up to 0.45 of the rate. */
#define KAISER_BETA 9.9

/* With fewer frames on each side, a Kaiser window leaves no band flat. */
enum { MIN_KAISER_REACH = 4, BESSEL_TERMS = 12 };

/* `centre` is the time's place among the taps. Not scaled to a height of 1. */
static void kaiser(double *window, uint32_t count, double centre)
{
    double squares[WFX_INTERPOLATOR_TAPS];
    const double scale = 2.0 / count;
    for (int i = 0; i < (int)count; i++) {
        const double position = (i - centre) * scale;
        squares[i] = KAISER_BETA * KAISER_BETA / 4 * (1 - position * position);
        window[i] = 1;
    }
    for (int k = BESSEL_TERMS; k > 0; k--) {
        const double factor = 1.0 / (k * k);
        for (uint32_t i = 0; i < count; i++)
            window[i] = 1 + window[i] * squares[i] * factor;
    }
}

/* This window gives Lagrange's interpolator. */
static void binomial(double *window, uint32_t count)
{
    window[0] = 1;
    for (uint32_t i = 1; i < count; i++)
        window[i] = window[i - 1] * (count - i) / i;
}

/* A windowed sinc. The sine is the same for every tap but for its sign, so the sum removes it. */
void wfx_interpolator_design(wfx_interpolator *self, double delay_frames, uint32_t min_age)
{
    const uint32_t whole = (uint32_t)(delay_frames + 1e-9);
    const double fraction = delay_frames - whole;
    if (fraction < 1e-9) {
        self->newest = whole;
        self->count = 1;
        self->weights[0] = self->weights_f32[0] = 1;
        return;
    }
    const uint32_t reach = (uint32_t)wfx_min(WFX_INTERPOLATOR_REACH, whole + 1 - min_age);
    const uint32_t count = self->count = 2 * reach;
    const double centre = reach - fraction;
    self->newest = whole + 1 - reach;

    double *weights = self->weights, sum = 0;
    if (reach < MIN_KAISER_REACH)
        binomial(weights, count);
    else
        kaiser(weights, count, centre);
    for (int i = 0; i < (int)count; i += 2) {
        weights[i] /= i - centre;
        weights[i + 1] /= centre - (i + 1);
        sum += weights[i] + weights[i + 1];
    }
    const double scale = 1 / sum;
    for (uint32_t i = 0; i < count; i++) {
        weights[i] *= scale;
        self->weights_f32[i] = (float)weights[i];
    }
}

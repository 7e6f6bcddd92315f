#include "effects/eq/cascade.h"

#include <complex.h>
#include <math.h>

enum { RING_DB = 120 };

wfx_status wfx_cascade_add(wfx_cascade *cascade, wfx_band band, wfx_error *err)
{
    const uint32_t rate_hz = cascade->stream.rate_hz;
    if (band.hz >= rate_hz / 2.0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%g Hz is too high for sound at %u Hz; keep the frequency below half the "
                        "rate, %g Hz",
                        band.hz, rate_hz, rate_hz / 2.0);
    if (cascade->count == WFX_EQ_MAX_BANDS)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "one eq holds at most %d bands; share them among several",
                        WFX_EQ_MAX_BANDS);
    cascade->bands[cascade->count++] = band;
    return WFX_OK;
}

wfx_svf wfx_svf_of(wfx_band band, uint32_t rate_hz)
{
    const double g = tan(M_PI * band.hz / rate_hz);
    const double k = 1 / band.q;
    const double a = pow(10, band.gain_db / 40);
    switch (band.type) {
    case WFX_BAND_PEAK:
        return (wfx_svf){g, k / a, 1, k * (a - 1 / a), 0};
    case WFX_BAND_LOWSHELF:
        return (wfx_svf){g / sqrt(a), k, 1, k * (a - 1), a * a - 1};
    case WFX_BAND_HIGHSHELF:
        return (wfx_svf){g * sqrt(a), k, a * a, k * (1 - a) * a, 1 - a * a};
    case WFX_BAND_LOWPASS:
        return (wfx_svf){g, k, 0, 0, 1};
    case WFX_BAND_HIGHPASS:
        return (wfx_svf){g, k, 1, -k, -1};
    case WFX_BAND_BANDPASS:
        return (wfx_svf){g, k, 0, k, 0};
    case WFX_BAND_NOTCH:
        return (wfx_svf){g, k, 1, -k, 0};
    case WFX_BAND_ALLPASS:
        break;
    }
    return (wfx_svf){g, k, 1, -2 * k, 0};
}

/* The time constant of the slower pole. Under a frame, a band's two frames of memory outlast it. */
static double lag_frames(wfx_svf filter)
{
    const double complex spread = csqrt(filter.k * filter.k / 4 - 1);
    double radius = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        const double complex s = filter.g * (sign * spread - filter.k / 2);
        radius = fmax(radius, cabs((1 + s) / (1 - s)));
    }
    return radius < 1 ? fmax(1, 1 / -log(radius)) : INFINITY;
}

/* A band rings in proportion to what it changes. The longest ringing is then held up by the other
 * bands, each by as much as its group delay. */
double wfx_cascade_ring_frames(const wfx_cascade *cascade)
{
    double longest = 0, held_up = 0;
    for (const wfx_band *band = cascade->bands; band < cascade->bands + cascade->count; band++) {
        const double change = wfx_band_has_gain(band->type) ? fabs(pow(10, band->gain_db / 20) - 1)
                                                            : fmax(1, band->q);
        if (change == 0)
            continue;
        const double lag = lag_frames(wfx_svf_of(*band, cascade->stream.rate_hz));
        longest = fmax(longest, lag * (log(change) + RING_DB / 20.0 * M_LN10));
        held_up += 2 * lag * fmin(1, change);
    }
    return ceil(longest + held_up);
}

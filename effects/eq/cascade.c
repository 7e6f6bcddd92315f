#include "effects/eq/cascade.h"

#include <complex.h>
#include <math.h>

enum { RING_DB = 120 };

/* With t = tan(pi x / 2), t^2 / (t^2 + this) is close to x^2: within 10% in x, from 0 to 1. */
#define UNWARPING 2.8

wfx_band wfx_band_of_ratio(wfx_quadratic zeros, wfx_quadratic poles, uint32_t rate_hz)
{
    const double g = sqrt(poles.low / poles.high), middle = g * poles.high;
    return (wfx_band){
        WFX_BAND_GENERAL, atan(g) * rate_hz / M_PI, .q = middle / poles.band,
        .zeros = {zeros.high / poles.high, zeros.band / middle, zeros.low / poles.low}};
}

/* From s = j x * reach, where x is 1 at half the rate, to the warped s of wfx_band_of_ratio(). It
 * keeps the magnitude, but for a factor that zeros and poles share. */
static wfx_quadratic warp(wfx_quadratic p, double reach)
{
    const double top = hypot(p.low - p.high * reach * reach, p.band * reach);
    const double middle = (p.band * p.band - 2 * p.high * p.low) * reach * reach +
                          2 * fabs(p.low) * (fabs(p.low) + top);
    const double sign = p.low < 0 ? -1 : 1;
    return (wfx_quadratic){sign * top / UNWARPING, sign * sqrt(fmax(0, middle) / UNWARPING), p.low};
}

/* A band that follows the analogue filter's slope up to half the rate. */
static wfx_band lower_slope(wfx_band band, uint32_t rate_hz)
{
    const wfx_svf f = wfx_svf_of(band, rate_hz);
    const wfx_quadratic zeros = {f.direct, f.direct * f.k + f.band, f.direct + f.low};
    const double reach = rate_hz / 2.0 / band.hz;
    return wfx_band_of_ratio(warp(zeros, reach), warp((wfx_quadratic){1, f.k, 1}, reach), rate_hz);
}

bool wfx_band_reduce(wfx_band *band, uint32_t rate_hz, double *gain_db)
{
    const wfx_band_type type = band->type;
    const bool slopes = type == WFX_BAND_HIGHPASS || type == WFX_BAND_HIGHPASS_1 ||
                        type == WFX_BAND_BANDPASS || type == WFX_BAND_GENERAL;
    if (slopes)
        *band = lower_slope(*band, rate_hz);
    *gain_db += type == WFX_BAND_LOWSHELF ? band->gain_db : 0;
    return slopes;
}

static void keep_lowest(double *lowest_hz, double hz)
{
    *lowest_hz = *lowest_hz == 0 ? hz : fmin(*lowest_hz, hz);
}

wfx_status wfx_cascade_add(wfx_cascade *cascade, wfx_band band, wfx_error *err)
{
    const uint32_t rate_hz = cascade->stream.rate_hz;
    if (2 * band.hz >= rate_hz) {
        const double hz = band.hz;
        const bool slopes = wfx_band_reduce(&band, rate_hz, &cascade->gain_db);
        const bool reaches = slopes || band.type == WFX_BAND_LOWSHELF;
        keep_lowest(reaches ? &cascade->reaching_hz : &cascade->left_out_hz, hz);
        if (!slopes)
            return WFX_OK;
    }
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
    /* The first order is the second with a zero on one of two equal poles. */
    case WFX_BAND_LOWPASS_1:
        return (wfx_svf){g, 2, 0, 1, 1};
    case WFX_BAND_HIGHPASS_1:
        return (wfx_svf){g, 2, 1, -1, -1};
    case WFX_BAND_ALLPASS_1:
        return (wfx_svf){g, 2, -1, 2, 2};
    case WFX_BAND_GENERAL:
        return (wfx_svf){g, k, band.zeros.high, band.zeros.band - band.zeros.high * k,
                         band.zeros.low - band.zeros.high};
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

/* An estimate of the most that a band changes a signal, as a fraction of that signal. */
static double change_of(const wfx_band *band)
{
    const wfx_quadratic zeros = band->zeros;
    if (band->type == WFX_BAND_GENERAL)
        return fmax(1, band->q) * (fabs(zeros.high - 1) + fabs(zeros.low - 1)) +
               fabs(zeros.band * band->q - 1);
    return wfx_band_has_gain(band->type) ? fabs(pow(10, band->gain_db / 20) - 1) : fmax(1, band->q);
}

/* A band rings in proportion to what it changes. The longest ringing is then delayed by the other
 * bands, each by as much as its group delay. */
double wfx_bands_ring_frames(const wfx_band *bands, size_t count, uint32_t rate_hz)
{
    double longest = 0, held_up = 0;
    for (const wfx_band *band = bands; band < bands + count; band++) {
        const double change = change_of(band);
        if (change == 0)
            continue;
        const double lag = lag_frames(wfx_svf_of(*band, rate_hz));
        longest = fmax(longest, lag * (log(change) + RING_DB / 20.0 * M_LN10));
        held_up += 2 * lag * fmin(1, change);
    }
    return ceil(longest + held_up);
}

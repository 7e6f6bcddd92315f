#include "effects/eq/series.h"

#include <math.h>

wfx_band wfx_linkwitz_transform(wfx_band speaker, double target_hz, double target_q)
{
    const double ratio = speaker.hz / target_hz;
    return (wfx_band){WFX_BAND_GENERAL, target_hz, .q = target_q,
                      .zeros = {1, ratio / speaker.q, ratio * ratio}};
}

/* A low shelf is (s + r) / (s + 1 / r). One more pole and zero at -r centre the poles on s = j. */
static wfx_band first_order(wfx_band band)
{
    if (wfx_band_has_gain(band.type)) {
        const double r = pow(10, band.gain_db / 40);
        return (wfx_band){WFX_BAND_GENERAL, band.hz, .q = 1 / (r + 1 / r),
                          .zeros = band.type == WFX_BAND_LOWSHELF
                                       ? (wfx_quadratic){1, 2 * r, r * r}
                                       : (wfx_quadratic){r * r, 2 * r, 1}};
    }
    return (wfx_band){band.type == WFX_BAND_LOWPASS    ? WFX_BAND_LOWPASS_1
                      : band.type == WFX_BAND_HIGHPASS ? WFX_BAND_HIGHPASS_1
                                                       : WFX_BAND_ALLPASS_1,
                      band.hz, .q = 0.5};
}

/* Linkwitz-Riley has each pole of a Butterworth filter of half its order twice, and so a real pole
 * makes a pair with itself. The most resonant pair comes first. */
static void place_poles(const wfx_series *series, wfx_band *bands)
{
    const unsigned passes = series->linkwitz_riley ? 2 : 1, order = series->order / passes;
    for (unsigned i = 0; i < series->order / 2; i++) {
        const unsigned pole = 2 * (i / passes) + 1;
        bands[i] = series->band;
        bands[i].q = 0.5 / sin(M_PI * pole / (2 * order));
    }
    if (series->order % 2)
        bands[series->order / 2] = first_order(series->band);
}

void wfx_series_design(const wfx_series *series, wfx_band bands[static WFX_SERIES_MAX_BANDS])
{
    if (!wfx_series_has_q(series))
        place_poles(series, bands);
    else if (series->band.type == WFX_BAND_GENERAL)
        bands[0] = wfx_linkwitz_transform(series->band, series->target_hz, series->target_q);
    else
        bands[0] = series->band;
    if (series->inverts)
        bands[0] = (wfx_band){WFX_BAND_GENERAL, bands[0].hz, .q = bands[0].q, .zeros.high = -1};
}

wfx_status wfx_cascade_add_series(wfx_cascade *cascade, const wfx_series *series, wfx_error *err)
{
    wfx_band bands[WFX_SERIES_MAX_BANDS] = {0};
    wfx_series_design(series, bands);
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < wfx_series_count(series) && status == WFX_OK; i++)
        status = wfx_cascade_add(cascade, bands[i], err);
    return status;
}

double wfx_series_ring_frames(const wfx_series *series, uint32_t rate_hz)
{
    wfx_band bands[WFX_SERIES_MAX_BANDS] = {0};
    wfx_series_design(series, bands);
    for (size_t i = 0; i < wfx_series_count(series); i++)
        if (2 * bands[i].hz >= rate_hz && !wfx_band_reduce(&bands[i], rate_hz, &(double){0}))
            return 0;
    return wfx_bands_ring_frames(bands, wfx_series_count(series), rate_hz);
}

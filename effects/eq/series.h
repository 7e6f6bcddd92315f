/* A filter of any order, as bands in series. [any thread] */
#ifndef WFX_EQ_SERIES_H
#define WFX_EQ_SERIES_H

#include "effects/eq/cascade.h"

enum { WFX_SERIES_MAX_BANDS = WFX_EQ_MAX_ORDER / 2 };

static inline size_t wfx_series_count(const wfx_series *series)
{
    return (series->order + 1) / 2;
}

/* Whether the band's own q is used. Otherwise the order fixes the poles. */
static inline bool wfx_series_has_q(const wfx_series *series)
{
    return series->order == 2 && !series->linkwitz_riley;
}

/* Its zeros cancel the poles of a closed box, and the target's poles take their place. */
wfx_band wfx_linkwitz_transform(wfx_band speaker, double target_hz, double target_q);

/* Writes wfx_series_count() bands, which all have one frequency. */
void wfx_series_design(const wfx_series *series, wfx_band bands[static WFX_SERIES_MAX_BANDS]);

/* Errors: as wfx_cascade_add(). */
wfx_status wfx_cascade_add_series(wfx_cascade *cascade, const wfx_series *series, wfx_error *err);

/* As wfx_bands_ring_frames(), at any frequency. */
double wfx_series_ring_frames(const wfx_series *series, uint32_t rate_hz);

#endif

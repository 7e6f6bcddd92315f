#include "effects/eq/sweep.h"

#include <math.h>

/* Keeps rounding from taking a frequency past half the rate, where the filter is unstable. */
#define HIGHEST_CYCLES_PER_FRAME (0.5 - 1e-12)

/* A Linkwitz transform's bands are at its target, and any other's at its own frequency. */
static bool is_above(const wfx_sweep *self)
{
    const bool transforms = self->series.band.type == WFX_BAND_GENERAL;
    return wfx_ramp_at(transforms ? &self->log_target_hz : &self->log_hz, 0) >=
           log(self->rate_hz / 2.0);
}

static wfx_svf filter_of(wfx_band band, bool above, uint32_t rate_hz)
{
    double gain_db = 0;
    if (!above)
        band.hz = fmin(band.hz, HIGHEST_CYCLES_PER_FRAME * rate_hz);
    const bool filters = !above || wfx_band_reduce(&band, rate_hz, &gain_db);
    return filters ? wfx_svf_of(band, rate_hz) : (wfx_svf){.direct = pow(10, gain_db / 20)};
}

static void design(wfx_sweep *self, bool jumps)
{
    wfx_series *series = &self->series;
    series->band.hz = exp(wfx_ramp_at(&self->log_hz, 0));
    series->band.gain_db = wfx_ramp_at(&self->gain_db, 0);
    series->band.q = exp(wfx_ramp_at(&self->log_q, 0));
    if (series->band.type == WFX_BAND_GENERAL) {
        series->target_hz = exp(wfx_ramp_at(&self->log_target_hz, 0));
        series->target_q = exp(wfx_ramp_at(&self->log_target_q, 0));
    }
    wfx_band bands[WFX_SERIES_MAX_BANDS];
    wfx_series_design(series, bands);

    const bool above = is_above(self);
    self->current = above ? WFX_SWEEP_ABOVE : WFX_SWEEP_BELOW;
    for (size_t i = 0; i < self->count; i++)
        self->filters[self->current][i] = filter_of(bands[i], above, self->rate_hz);
    if (jumps)
        wfx_ramp_aim(&self->fade, above, 0);
    self->shares[WFX_SWEEP_ABOVE] = wfx_ramp_at(&self->fade, 0);
    self->shares[WFX_SWEEP_BELOW] = 1 - self->shares[WFX_SWEEP_ABOVE];
}

/* A key that the filter does not use may be 0. */
static wfx_ramp log_ramp(double number)
{
    return (wfx_ramp){.end = number > 0 ? log(number) : 0};
}

void wfx_sweep_init(wfx_sweep *sweep, wfx_series series, uint32_t rate_hz)
{
    *sweep = (wfx_sweep){series,
                         rate_hz,
                         .log_hz = log_ramp(series.band.hz),
                         .gain_db.end = series.band.gain_db,
                         .log_q = log_ramp(series.band.q),
                         .log_target_hz = log_ramp(series.target_hz),
                         .log_target_q = log_ramp(series.target_q),
                         .count = wfx_series_count(&series)};
    design(sweep, true);
}

void wfx_sweep_glide(wfx_sweep *sweep, size_t param, double number, uint32_t frames)
{
    wfx_ramp *const ramps[WFX_EQ_PARAM_COUNT] = {[WFX_EQ_FREQ] = &sweep->log_hz,
                                                 [WFX_EQ_GAIN] = &sweep->gain_db,
                                                 [WFX_EQ_Q] = &sweep->log_q,
                                                 [WFX_EQ_TARGET_FREQ] = &sweep->log_target_hz,
                                                 [WFX_EQ_TARGET_Q] = &sweep->log_target_q};
    wfx_ramp_aim(ramps[param], param == WFX_EQ_GAIN ? number : log(number), frames);
    if (frames == 0)
        design(sweep, true);
}

bool wfx_sweep_step(wfx_sweep *sweep)
{
    wfx_ramp *const ramps[] = {&sweep->log_hz,        &sweep->gain_db,      &sweep->log_q,
                               &sweep->log_target_hz, &sweep->log_target_q, &sweep->fade};
    const size_t count = sizeof ramps / sizeof ramps[0];
    bool moves = false;
    for (size_t i = 0; i < count; i++)
        moves = moves || ramps[i]->frames_left;
    if (!moves)
        return false;
    design(sweep, false);
    for (size_t i = 0; i < count; i++)
        wfx_ramp_advance(ramps[i], 1);
    if (sweep->fade.end != (double)sweep->current)
        wfx_ramp_aim(&sweep->fade, (double)sweep->current, sweep->rate_hz * WFX_GLIDE_MS / 1000);
    return true;
}

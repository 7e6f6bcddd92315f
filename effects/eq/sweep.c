#include "effects/eq/sweep.h"

#include <math.h>

/* Keeps rounding from taking a frequency past half the rate, where the filter is unstable. */
#define HIGHEST_CYCLES_PER_FRAME (0.5 - 1e-12)

static void design(wfx_sweep *self, bool jumps)
{
    const double log_hz = wfx_ramp_at(&self->log_hz, 0);
    wfx_band band = {self->type, exp(log_hz), wfx_ramp_at(&self->gain_db, 0),
                     .q = exp(wfx_ramp_at(&self->log_q, 0))};
    const bool above = log_hz >= log(self->rate_hz / 2.0);
    double gain_db = 0;
    if (!above)
        band.hz = fmin(band.hz, HIGHEST_CYCLES_PER_FRAME * self->rate_hz);
    const bool filters = !above || wfx_band_reduce(&band, self->rate_hz, &gain_db);

    self->current = above ? WFX_SWEEP_ABOVE : WFX_SWEEP_BELOW;
    self->filters[self->current] =
        filters ? wfx_svf_of(band, self->rate_hz) : (wfx_svf){.direct = pow(10, gain_db / 20)};
    if (jumps)
        wfx_ramp_aim(&self->fade, above, 0);
    self->shares[WFX_SWEEP_ABOVE] = wfx_ramp_at(&self->fade, 0);
    self->shares[WFX_SWEEP_BELOW] = 1 - self->shares[WFX_SWEEP_ABOVE];
}

void wfx_sweep_init(wfx_sweep *sweep, wfx_band band, uint32_t rate_hz)
{
    *sweep = (wfx_sweep){band.type, rate_hz, .log_hz.end = log(band.hz),
                         .gain_db.end = band.gain_db, .log_q.end = log(band.q)};
    design(sweep, true);
}

void wfx_sweep_glide(wfx_sweep *sweep, size_t param, double number, uint32_t frames)
{
    if (param == WFX_EQ_GAIN)
        wfx_ramp_aim(&sweep->gain_db, number, frames);
    else
        wfx_ramp_aim(param == WFX_EQ_FREQ ? &sweep->log_hz : &sweep->log_q, log(number), frames);
    if (frames == 0)
        design(sweep, true);
}

bool wfx_sweep_step(wfx_sweep *sweep)
{
    if (!sweep->log_hz.frames_left && !sweep->gain_db.frames_left && !sweep->log_q.frames_left &&
        !sweep->fade.frames_left)
        return false;
    design(sweep, false);
    wfx_ramp_advance(&sweep->log_hz, 1);
    wfx_ramp_advance(&sweep->gain_db, 1);
    wfx_ramp_advance(&sweep->log_q, 1);
    wfx_ramp_advance(&sweep->fade, 1);
    if (sweep->fade.end != (double)sweep->current)
        wfx_ramp_aim(&sweep->fade, (double)sweep->current, sweep->rate_hz * WFX_GLIDE_MS / 1000);
    return true;
}

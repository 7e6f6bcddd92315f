#include "host/analysis/acoustics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/analysis/decay.h"
#include "host/analysis/decibels.h"
#include "host/analysis/sums.h"

enum {
    NOISE_MARGIN_DB = 10, /* how far the noise must be under a figure's lowest level */
    /* The least product of bandwidth and decay time. It is twice that of the filter's own ringing
     * (ISO 3382-2, 7.3). */
    LEAST_PRODUCT = 24,
    LEAST_CLARITY_RANGE_DB = 20,
    MOST_CLARITY_DB = 60, /* above this, the late sound is negligible */
};

/* The early part starts this long before the onset. A cut at the onset itself would be a click,
 * which would mask a quiet octave. */
static const double lead_seconds = 0.01;
static const double onset_share = 0.1;
/* The early decay begins just under 0 dB, which leaves out the filter's delay. */
static const double decay_spans_db[][2] = {
    [WFX_T30] = {-5, -35}, [WFX_T20] = {-5, -25}, [WFX_EDT] = {-0.1, -10.1}};
static const double early_seconds[] = {[WFX_C50] = 0.05, [WFX_C80] = 0.08};

/* A response, and a buffer for one filtered band of it. */
typedef struct analysis {
    const double *response;
    size_t frames, onset;
    size_t decay_frames; /* from the onset to the end, or to a fade-out */
    uint32_t rate_hz;
    const wfx_octave *octave; /* NULL for the whole band */
    size_t lead, ring_frames; /* 0 for the whole band */
    double *filtered;
} analysis;

/* Filters the frames from `first` to `end`, and returns the energy that comes before `out_end`. */
static double filter(const analysis *self, size_t first, size_t end, size_t out_end)
{
    double *out = self->filtered + first;
    if (self->octave)
        wfx_octave_filter(self->octave, self->response + first, end - first, out, out_end - first);
    else
        memcpy(out, self->response + first, (out_end - first) * sizeof *out);
    return wfx_dot(out, out, out_end - first);
}

/* The response is cut in two before it is filtered, so that the filter's delay moves no early
 * sound into the late part (ISO 3382-1, A.3.4). */
static wfx_acoustic_figure measure_clarity(const analysis *self, const wfx_band_acoustics *band,
                                           double lost_energy, double seconds)
{
    const size_t split = self->onset + (size_t)lround(seconds * self->rate_hz);
    const size_t end = self->onset + band->curve_frames;
    if (split >= end)
        return (wfx_acoustic_figure){NAN, false};
    const double early = filter(self, self->onset - self->lead, split, split + self->ring_frames);
    const double late = filter(self, split, end, end) + lost_energy;
    const double db = wfx_energy_db(early, late);
    if (db > MOST_CLARITY_DB)
        return (wfx_acoustic_figure){NAN, false};
    return (wfx_acoustic_figure){db, band->range_db >= LEAST_CLARITY_RANGE_DB &&
                                         wfx_energy_db(late, lost_energy) >= NOISE_MARGIN_DB};
}

static wfx_acoustic_figure measure_decay(const analysis *self, const wfx_band_acoustics *band,
                                         const double span_db[2])
{
    const double seconds =
        wfx_decay_frames(self->filtered + self->onset, band->curve_frames, span_db[0], span_db[1]) /
        self->rate_hz;
    const double width_hz = self->octave ? self->octave->width_hz : self->rate_hz / 2.0;
    return (wfx_acoustic_figure){seconds, band->range_db >= NOISE_MARGIN_DB - span_db[1] &&
                                              seconds * width_hz > LEAST_PRODUCT};
}

/* Returns the power of the noise. */
static double measure_band(const analysis *self, wfx_band_acoustics *band)
{
    const wfx_octave *octave = self->octave;
    const double interval_seconds = octave ? 0.01 + 0.8 / octave->nominal_hz : 0.03;
    const double energy = filter(self, 0, self->frames, self->frames + self->ring_frames);
    double *curve = self->filtered + self->onset;
    const wfx_truncation truncation =
        wfx_decay_truncate(curve, self->decay_frames, (size_t)(interval_seconds * self->rate_hz));
    wfx_decay_integrate(curve, truncation);

    *band = (wfx_band_acoustics){.hz = octave ? octave->nominal_hz : 0,
                                 .gain_db = wfx_energy_db(energy, octave ? octave->noise_gain : 1),
                                 .range_db = -wfx_energy_db(truncation.lost_energy, curve[0]),
                                 .curve_frames = truncation.frames};
    for (size_t i = 0; i < WFX_DECAY_POINTS; i++)
        band->curve_db[i] = (float)wfx_energy_db(
            curve[i * (truncation.frames - 1) / (WFX_DECAY_POINTS - 1)], curve[0]);
    for (size_t i = WFX_T30; i <= WFX_EDT; i++)
        band->figures[i] = measure_decay(self, band, decay_spans_db[i]);
    for (size_t i = WFX_C50; i <= WFX_C80; i++)
        band->figures[i] = measure_clarity(self, band, truncation.lost_energy, early_seconds[i]);
    return truncation.noise_power;
}

wfx_status wfx_acoustics_measure(const double *response, size_t frames, uint32_t rate_hz,
                                 wfx_acoustics *out, wfx_error *err)
{
    *out = (wfx_acoustics){0};
    frames = wfx_frames_before_rest(response, frames, 0);
    if (!frames)
        return WFX_OK;
    const double peak = fabs(response[wfx_peak_frame(response, frames)]);
    const size_t onset = wfx_first_reaching(response, frames, onset_share * peak);
    const size_t longest_ring_frames = wfx_octave_design(0, rate_hz).ring_frames;
    analysis self = {response, frames,
                     onset,    wfx_frames_before_fade(response + onset, frames - onset),
                     rate_hz,  .filtered = malloc((frames + longest_ring_frames) * sizeof(double))};
    if (!self.filtered)
        return wfx_out_of_memory(err);

    out->onset_frame = onset;
    out->peak_to_noise_db = wfx_energy_db(peak * peak, measure_band(&self, &out->bands[0]));
    self.lead = wfx_min(onset, (size_t)(lead_seconds * rate_hz));
    out->band_count = 1 + wfx_octave_count(rate_hz);
    for (size_t i = 1; i < out->band_count; i++) {
        const wfx_octave octave = wfx_octave_design(i - 1, rate_hz);
        self.octave = &octave;
        self.ring_frames = octave.ring_frames;
        measure_band(&self, &out->bands[i]);
    }
    free(self.filtered);
    return WFX_OK;
}

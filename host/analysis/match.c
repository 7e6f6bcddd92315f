#include "host/analysis/match.h"

#include <math.h>

#include <warpfx/counts.h>

#include "host/analysis/decibels.h"
#include "host/analysis/delay.h"
#include "host/analysis/locate.h"
#include "host/analysis/sums.h"

/* With less correlation, the difference of two equally loud sounds is louder than either. */
static const double least_correlation = 0.5;
static const double sufficient_correlation = 0.999;

/* A long file has so many positions that one may resemble a clip by chance. */
static const double least_clip_correlation = 0.9;

/* Even one frame of delay would leave more than this of a 20 Hz tone at 768 kHz. */
static const double aligned_db = -80;

/* Sums over a range of A's frames, with B moved by a delay. */
typedef struct fit {
    int64_t delay_frames;
    wfx_frame_range range;
    double aa, ab, bb;
    double gain, left_energy; /* of b / gain - a */
} fit;

static fit overlap_at(const wfx_pair *pair, int64_t delay_frames)
{
    return (fit){delay_frames, .range = wfx_pair_overlap(pair, delay_frames)};
}

/* Narrows a span to the fit's range, and returns how many frames remain. */
static size_t narrow(const fit *self, uint64_t first_frame, wfx_bus *a, wfx_bus *b, size_t frames)
{
    const uint64_t first = wfx_max(first_frame, self->range.first);
    const uint64_t end = wfx_min(first_frame + frames, self->range.end);
    if (first >= end)
        return 0;
    *a = wfx_bus_skip(*a, first - first_frame);
    *b = wfx_bus_skip(*b, first - first_frame);
    return end - first;
}

static wfx_status add_products(void *context, uint64_t first_frame, wfx_bus a, wfx_bus b,
                               size_t frames, wfx_error *err)
{
    (void)err;
    fit *self = context;
    frames = narrow(self, first_frame, &a, &b, frames);
    for (size_t channel = 0; channel < a.channels; channel++) {
        const double *of_a = wfx_bus_f64(a, channel), *of_b = wfx_bus_f64(b, channel);
        self->aa += wfx_dot(of_a, of_a, frames);
        self->ab += wfx_dot(of_a, of_b, frames);
        self->bb += wfx_dot(of_b, of_b, frames);
    }
    return WFX_OK;
}

/* The residual could be derived from the dot products, but their rounding would hide anything below
 * -140 dB. */
static wfx_status add_what_is_left(void *context, uint64_t first_frame, wfx_bus a, wfx_bus b,
                                   size_t frames, wfx_error *err)
{
    (void)err;
    fit *self = context;
    frames = narrow(self, first_frame, &a, &b, frames);
    const double scale = 1 / self->gain;
    double energy = 0;
    for (size_t channel = 0; channel < a.channels; channel++) {
        const double *of_a = wfx_bus_f64(a, channel), *of_b = wfx_bus_f64(b, channel);
        for (size_t i = 0; i < frames; i++) {
            const double left = scale * of_b[i] - of_a[i];
            energy += left * left;
        }
    }
    self->left_energy += energy;
    return WFX_OK;
}

static double correlation(const fit *self)
{
    return self->ab != 0 ? fabs(self->ab) / sqrt(self->aa) / sqrt(self->bb) : 0;
}

/* Checks a proposed delay on the whole of both sounds. */
static wfx_status try_delay(const wfx_pair *pair, int64_t delay_frames, double to_beat, fit *best,
                            wfx_error *err)
{
    if (delay_frames == 0 || delay_frames == best->delay_frames)
        return WFX_OK;
    fit delayed = overlap_at(pair, delay_frames);
    const wfx_status status = wfx_pair_walk(pair, delay_frames, add_products, &delayed, err);
    if (correlation(&delayed) > to_beat)
        *best = delayed;
    return status;
}

static wfx_status find_best_fit(const wfx_pair *pair, const wfx_stats stats[2], bool aligned,
                                fit *best, wfx_error *err)
{
    *best = overlap_at(pair, 0);
    wfx_status status = wfx_pair_walk(pair, 0, add_products, best, err);
    if (status != WFX_OK || aligned)
        return status;

    int64_t delay_frames;
    status = wfx_delay_propose(pair, stats, &delay_frames, err);
    if (status == WFX_OK)
        status = try_delay(pair, delay_frames, correlation(best), best, err);
    /* Also tries lining up the ends: a copy may have lost its start, and with it its loudest
     * part. */
    if (status == WFX_OK && correlation(best) < sufficient_correlation)
        status = try_delay(pair, (int64_t)pair->frames[1] - (int64_t)pair->frames[0],
                           correlation(best), best, err);
    if (status != WFX_OK || correlation(best) >= sufficient_correlation)
        return status;

    /* Music repeats itself, so another position is accepted only if it halves the error. */
    const double to_beat = fmax(least_clip_correlation, (1 + correlation(best)) / 2);
    status = wfx_locate_clip(pair, stats, &delay_frames, err);
    return status == WFX_OK ? try_delay(pair, delay_frames, to_beat, best, err) : status;
}

wfx_status wfx_match_pair(const wfx_pair *pair, const wfx_stats stats[2],
                          const wfx_difference *difference, wfx_matching *out, wfx_error *err)
{
    const double residual_db = wfx_energy_db(difference->whole.energy, stats[0].energy);
    const bool both_sound = stats[0].energy > 0 && stats[1].energy > 0;
    *out = (wfx_matching){{.gain = 1}, .related = both_sound, .residual_db = residual_db};
    if (!both_sound || difference->whole.peak == 0)
        return WFX_OK;

    fit best;
    wfx_status status = find_best_fit(pair, stats, residual_db < aligned_db, &best, err);
    if (status != WFX_OK)
        return status;
    out->related = correlation(&best) >= least_correlation;
    if (!out->related)
        best = (fit){.range.end = UINT64_MAX, .aa = stats[0].energy, .bb = stats[1].energy};
    best.gain = copysign(sqrt(best.bb) / sqrt(best.aa), best.ab);

    status = wfx_pair_walk(pair, best.delay_frames, add_what_is_left, &best, err);
    out->match = (wfx_match){best.delay_frames, best.gain};
    out->residual_db = wfx_energy_db(best.left_energy, best.aa);
    return status;
}

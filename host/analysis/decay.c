/* A. Lundeby et al., "Uncertainties of measurements in room acoustics", Acustica 81 (1995). */
#include "host/analysis/decay.h"

#include <math.h>
#include <stdbool.h>

#include <warpfx/counts.h>

#include "host/analysis/decibels.h"
#include "host/analysis/sums.h"

enum {
    ITERATIONS = 5,
    INTERVALS_PER_10_DB = 5,
    LEAST_INTERVALS = 32, /* in the first pass, so that even a short cabinet IR has a slope */
    MARGIN_DB = 10,       /* between the noise and what counts as decay */
    LATE_RANGE_DB = 20,
    NOISE_PART = 10, /* at least the last tenth is noise */
};

/* A least-squares line, updated incrementally for numerical stability. */
typedef struct line {
    double count, mean_frame, mean_db, spread, covariance;
} line;

static void add_point(line *self, double frame, double db)
{
    const double step = frame - self->mean_frame;
    self->count++;
    self->mean_frame += step / self->count;
    self->mean_db += (db - self->mean_db) / self->count;
    self->spread += step * (frame - self->mean_frame);
    self->covariance += step * (db - self->mean_db);
}

static bool falls(line self)
{
    return self.covariance < 0;
}

static double db_per_frame(line self)
{
    return self.covariance / self.spread;
}

static double frame_at(line self, double db)
{
    return self.mean_frame + (db - self.mean_db) / db_per_frame(self);
}

static double level_db(const double *samples, size_t count)
{
    return wfx_energy_db(wfx_mean_power(samples, count), 1);
}

/* Fits a line to the interval averages that follow the loudest one, from the first under `top_db`
 * to the last over `bottom_db`. */
static line fit_between(const double *response, size_t frames, size_t interval, double top_db,
                        double bottom_db)
{
    line so_far = {0}, fitted = {0};
    double loudest_db = -INFINITY;
    for (size_t at = 0; at + interval <= frames; at += interval) {
        const double db = level_db(response + at, interval);
        if (db > loudest_db) {
            loudest_db = db;
            so_far = (line){0};
        }
        if ((so_far.count > 0 || db <= top_db) && db > -WFX_LIMIT_DB)
            add_point(&so_far, (double)at + (double)interval / 2, db);
        if (db >= bottom_db)
            fitted = so_far;
    }
    return fitted;
}

/* In dB, a natural decay is straight or gets flatter. A fade makes it steeper, so the level then
 * bulges above a straight line from some earlier point to the end. The fade begins at the top of
 * the largest bulge. Each level takes in its neighbours, so that a gap between echoes is no bulge.
 * A late echo or a delayed reverb does bulge, so the search begins after the last rise. */
size_t wfx_frames_before_fade(const double *response, size_t frames)
{
    enum {
        BLOCKS = 32,
        LAST = BLOCKS - 1,
        LEAST_BLOCK_FRAMES = 64,
        DIRECT_BLOCKS = 4, /* a gap that ends within these shows as no rise */
        LEAST_RISE_DB = 3,
        LEAST_BULGE_DB = 7,
        LEAST_FALL_DB = 20
    };
    const size_t block = frames / BLOCKS;
    if (block < LEAST_BLOCK_FRAMES)
        return frames;
    double levels_db[BLOCKS], loudest_db = -INFINITY;
    size_t first = DIRECT_BLOCKS + 1;
    for (size_t i = 1; i < LAST; i++) {
        levels_db[i] = level_db(response + (i - 1) * block, 3 * block);
        loudest_db = fmax(loudest_db, levels_db[i]);
        if (i >= DIRECT_BLOCKS && levels_db[i] > levels_db[i - 1] + LEAST_RISE_DB)
            first = i + 2;
    }
    const double end_db = level_db(response + LAST * block, frames - LAST * block);

    double most_db = LEAST_BULGE_DB;
    for (size_t from = first; from < LAST; from++) {
        const double slope_db = (end_db - levels_db[from]) / (double)(LAST - from);
        for (size_t i = from + 1; i < LAST && levels_db[from] > end_db; i++) {
            const double bulge_db = levels_db[i] - levels_db[from] - slope_db * (double)(i - from);
            if (bulge_db > most_db && levels_db[i] < loudest_db - LEAST_FALL_DB) {
                most_db = bulge_db;
                frames = (i + 1) * block;
            }
        }
    }
    return frames;
}

static size_t clamp_frames(double frames, size_t most)
{
    return (size_t)fmax(1, fmin(frames, (double)most));
}

wfx_truncation wfx_decay_truncate(const double *response, size_t frames, size_t interval_frames)
{
    const size_t last_part = frames - wfx_divide_up(frames, NOISE_PART);
    double noise_db = level_db(response + last_part, frames - last_part);
    size_t interval = wfx_max(1, wfx_min(interval_frames, frames / LEAST_INTERVALS));
    line decay = fit_between(response, frames, interval, INFINITY, noise_db + MARGIN_DB);
    /* A decay may be over within one interval. */
    while (!falls(decay) && (interval /= 2))
        decay = fit_between(response, frames, interval, INFINITY, noise_db + MARGIN_DB);
    if (!falls(decay))
        return (wfx_truncation){frames, pow(10, noise_db / 10),
                                wfx_dot(response, response, frames)};

    for (int i = 0; i < ITERATIONS; i++) {
        interval = clamp_frames(-10 / db_per_frame(decay) / INTERVALS_PER_10_DB, frames);
        const size_t noise = clamp_frames(frame_at(decay, noise_db - MARGIN_DB), last_part);
        noise_db = level_db(response + noise, frames - noise);
        const double bottom_db = noise_db + MARGIN_DB;
        const line late = fit_between(response, wfx_max(noise, interval), interval,
                                      bottom_db + LATE_RANGE_DB, bottom_db);
        if (!falls(late))
            break;
        decay = late;
    }
    const size_t kept = clamp_frames(frame_at(decay, noise_db), frames);
    const double end_db = decay.mean_db + ((double)kept - decay.mean_frame) * db_per_frame(decay);
    const double time_constant_frames = -10 / M_LN10 / db_per_frame(decay);
    return (wfx_truncation){kept, pow(10, noise_db / 10),
                            pow(10, end_db / 10) * time_constant_frames};
}

void wfx_decay_integrate(double *response, wfx_truncation truncation)
{
    double left = truncation.lost_energy;
    for (size_t i = truncation.frames; i-- > 0;)
        response[i] = left += response[i] * response[i];
}

double wfx_decay_frames(const double *curve, size_t frames, double from_db, double to_db)
{
    enum { LEAST_POINTS = 8 };
    const double top = curve[0] * pow(10, from_db / 10), bottom = curve[0] * pow(10, to_db / 10);
    line fitted = {0};
    size_t at = 0;
    for (; at < frames && curve[at] >= bottom; at++)
        if (curve[at] <= top)
            add_point(&fitted, (double)at, 10 * log10(curve[at]));
    return at < frames && fitted.count >= LEAST_POINTS && falls(fitted) ? -60 / db_per_frame(fitted)
                                                                        : NAN;
}

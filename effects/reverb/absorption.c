#include "effects/reverb/absorption.h"

#include <math.h>

enum { BANDS = NETWORK_SHELVES + 1, MID_BAND = 1, FIT_ROUNDS = 3 };

static const double band_hz[BANDS] = {125, 1000, 8000};

/* A little outside the midpoints between the bands, to disturb the middle one less. */
static const double corner_hz[NETWORK_SHELVES] = {330, 3100};

/* The fit may lower a band's loss by at most this share, which keeps the loop stable. */
static const double max_correction = 0.15;

/* The loss that one shelf may leak into a slower band, as a share of that band's own. The fit must
 * be able to correct it, and the middle band has a shelf on each side. */
static const double max_leakage[BANDS] = {0.12, 0.06, 0.12};

/* A corner moves by at most this factor. Shelves that came closer to each other could add up to a
 * gain. */
static const double max_corner_ratio = 2;

static bool fits_rate(double hz, uint32_t rate_hz)
{
    return hz < 0.45 * rate_hz;
}

static double warp(double hz, uint32_t rate_hz)
{
    return tan(M_PI * hz / rate_hz);
}

/* Between very different losses, the corner moves away from the slower band. Far from its corner,
 * a shelf's effect in decibels falls with the fourth power of the frequency. */
static double place_corner(const double wanted_db[BANDS], size_t shelf, uint32_t rate_hz)
{
    const bool rises = wanted_db[shelf] < wanted_db[shelf + 1];
    const size_t slower = rises ? shelf : shelf + 1;
    const double corner = warp(corner_hz[shelf], rate_hz);
    if (!fits_rate(band_hz[slower], rate_hz))
        return corner;
    const double gain = pow(10, fabs(wanted_db[shelf] - wanted_db[shelf + 1]) / 20);
    const double leakage = 10 / M_LN10 * (gain - 1 / gain) / wanted_db[slower];
    const double distance = pow(leakage / max_leakage[slower], 0.25);
    const double centre = warp(band_hz[slower], rate_hz);
    const double moved = rises ? centre * distance / corner : corner * distance / centre;
    return corner * pow(fmin(fmax(moved, 1), max_corner_ratio), rises ? 1 : -1);
}

/* When a corner has moved close to a fast outer band, the inner edge of that octave decays more
 * slowly than its centre, and so sets the measured time. The band is then fitted nearer that
 * edge. */
static double fitted_hz(const double wanted_db[BANDS], const double corners[NETWORK_SHELVES],
                        size_t band, uint32_t rate_hz)
{
    if (wanted_db[band] <= wanted_db[MID_BAND])
        return band_hz[band];
    const size_t shelf = band > MID_BAND;
    const double moved = atan(corners[shelf]) / atan(warp(corner_hz[shelf], rate_hz));
    return band_hz[band] * pow(moved, -0.38);
}

static wfx_absorption with_losses(const double losses_db[BANDS],
                                  const double corners[NETWORK_SHELVES], uint32_t rate_hz)
{
    wfx_absorption absorption = {.gain = pow(10, -losses_db[0] / 20)};
    for (size_t i = 0; i < NETWORK_SHELVES; i++)
        absorption.shelves[i] =
            fits_rate(corner_hz[i], rate_hz)
                ? (wfx_shelf_filter){corners[i], pow(10, (losses_db[i] - losses_db[i + 1]) / 20)}
                : (wfx_shelf_filter){1, 1};
    return absorption;
}

/* Between two fast bands, one shelf or the other adds loss at every frequency, so the middle band
 * can safely be corrected twice as far. */
static double least_loss_db(const double wanted_db[BANDS], size_t band, uint32_t rate_hz)
{
    const bool is_between = band == MID_BAND && fits_rate(band_hz[2], rate_hz) &&
                            fmin(wanted_db[0], wanted_db[2]) > 8 * wanted_db[band];
    return (1 - (is_between ? 2 : 1) * max_correction) * wanted_db[band];
}

wfx_absorption wfx_absorption_fit(wfx_decay decay, double delay_frames, uint32_t rate_hz)
{
    double wanted_db[BANDS], losses_db[BANDS], corners[NETWORK_SHELVES];
    for (size_t band = 0; band < BANDS; band++)
        wanted_db[band] = losses_db[band] =
            60.0 * delay_frames / rate_hz / wfx_decay_seconds_at(decay, band_hz[band]);
    for (size_t i = 0; i < NETWORK_SHELVES; i++)
        corners[i] = place_corner(wanted_db, i, rate_hz);

    /* Each shelf reaches a little way into the bands on both sides of it. */
    for (int round = 0; round < FIT_ROUNDS; round++) {
        const wfx_absorption trial = with_losses(losses_db, corners, rate_hz);
        for (size_t band = 0; band < BANDS && fits_rate(band_hz[band], rate_hz); band++) {
            const double hz = fitted_hz(wanted_db, corners, band, rate_hz);
            const double got_db = -10 * log10(wfx_absorption_power_at(&trial, hz, rate_hz));
            losses_db[band] = fmax(losses_db[band] + wanted_db[band] - got_db,
                                   least_loss_db(wanted_db, band, rate_hz));
        }
    }
    return with_losses(losses_db, corners, rate_hz);
}

static double power_at(const wfx_absorption *absorption, double warped)
{
    double power = absorption->gain * absorption->gain;
    for (size_t i = 0; i < NETWORK_SHELVES; i++) {
        const wfx_shelf_filter shelf = absorption->shelves[i];
        const double ratio = warped / shelf.corner;
        const double fourth = ratio * ratio * ratio * ratio;
        power *= (1 + fourth * shelf.gain) / (1 + fourth / shelf.gain);
    }
    return power;
}

double wfx_absorption_power_at(const wfx_absorption *absorption, double hz, uint32_t rate_hz)
{
    return power_at(absorption, warp(hz, rate_hz));
}

/* The trips add up as a geometric series, which is taken at each third of an octave. */
double wfx_absorption_loop_power(const wfx_absorption *lines, size_t count, uint32_t rate_hz)
{
    const int steps = (int)lround(3 * log2(fmin(20000, rate_hz / 2.0) / 20));
    double sum = 0;
    for (int step = 0; step < steps; step++) {
        const double warped = warp(20 * exp2((step + 0.5) / 3), rate_hz);
        double kept = 0;
        for (size_t line = 0; line < count; line++)
            kept += power_at(&lines[line], warped);
        sum += 1 / (1 - kept / (double)count);
    }
    return sum / steps;
}

static wfx_absorption in_logarithms(wfx_absorption absorption)
{
    absorption.gain = log(absorption.gain);
    for (size_t i = 0; i < NETWORK_SHELVES; i++)
        absorption.shelves[i].gain = log(absorption.shelves[i].gain);
    return absorption;
}

wfx_absorption_range wfx_absorption_fit_range(wfx_decay decay, double shortest_frames,
                                              double longest_frames, uint32_t rate_hz)
{
    return (wfx_absorption_range){
        in_logarithms(wfx_absorption_fit(decay, shortest_frames, rate_hz)),
        in_logarithms(wfx_absorption_fit(decay, longest_frames, rate_hz))};
}

wfx_absorption wfx_absorption_within(const wfx_absorption_range *range, double place)
{
    const wfx_absorption *from = &range->shortest, *to = &range->longest;
    wfx_absorption absorption = {.gain = exp(from->gain + place * (to->gain - from->gain))};
    for (size_t i = 0; i < NETWORK_SHELVES; i++) {
        const wfx_shelf_filter a = from->shelves[i], b = to->shelves[i];
        absorption.shelves[i] = (wfx_shelf_filter){a.corner + place * (b.corner - a.corner),
                                                   exp(a.gain + place * (b.gain - a.gain))};
    }
    return absorption;
}

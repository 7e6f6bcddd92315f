#include "effects/reverb/absorption.h"

#include <math.h>

enum { BANDS = NETWORK_SHELVES + 1, FIT_ROUNDS = 3 };

static const double band_hz[BANDS] = {125, 1000, 8000};

/* A little outside the midpoints between the bands, to disturb the middle one less. */
static const double corner_hz[NETWORK_SHELVES] = {330, 3100};

/* The fit may take back only this much of a band's loss, which keeps the loop stable. */
static const double greatest_refund = 0.15;

static bool is_carried(double hz, uint32_t rate_hz)
{
    return hz < 0.45 * rate_hz;
}

static wfx_absorption with_losses(const double losses_db[BANDS], uint32_t rate_hz)
{
    wfx_absorption absorption = {.gain = pow(10, -losses_db[0] / 20)};
    for (size_t i = 0; i < NETWORK_SHELVES; i++)
        absorption.shelves[i] =
            is_carried(corner_hz[i], rate_hz)
                ? (wfx_shelf_filter){tan(M_PI * corner_hz[i] / rate_hz),
                                     pow(10, (losses_db[i] - losses_db[i + 1]) / 20)}
                : (wfx_shelf_filter){1, 1};
    return absorption;
}

wfx_absorption wfx_absorption_fit(wfx_decay decay, uint32_t delay_frames, uint32_t rate_hz)
{
    double wanted_db[BANDS], losses_db[BANDS];
    for (size_t band = 0; band < BANDS; band++)
        wanted_db[band] = losses_db[band] =
            60.0 * delay_frames / rate_hz / wfx_decay_seconds_at(decay, band_hz[band]);

    /* Each shelf reaches a little way into the bands on both sides of it. */
    for (int round = 0; round < FIT_ROUNDS; round++) {
        const wfx_absorption trial = with_losses(losses_db, rate_hz);
        for (size_t band = 0; band < BANDS && is_carried(band_hz[band], rate_hz); band++) {
            const double got_db =
                -10 * log10(wfx_absorption_power_at(&trial, band_hz[band], rate_hz));
            losses_db[band] = fmax(losses_db[band] + wanted_db[band] - got_db,
                                   (1 - greatest_refund) * wanted_db[band]);
        }
    }
    return with_losses(losses_db, rate_hz);
}

double wfx_absorption_power_at(const wfx_absorption *absorption, double hz, uint32_t rate_hz)
{
    const double warped = tan(M_PI * hz / rate_hz);
    double power = absorption->gain * absorption->gain;
    for (size_t i = 0; i < NETWORK_SHELVES; i++) {
        const wfx_shelf_filter shelf = absorption->shelves[i];
        const double ratio = warped / shelf.corner;
        const double fourth = ratio * ratio * ratio * ratio;
        power *= (1 + fourth * shelf.gain) / (1 + fourth / shelf.gain);
    }
    return power;
}

#include "effects/room/loudness.h"

#include <math.h>

/* Pink noise has the same power in each of these half octaves. */
enum { BANDS = 20, LOWEST_HZ = 24 };

double wfx_pink_power(const double *taps, size_t frames, size_t count, size_t stride,
                      uint32_t rate_hz)
{
    /* Band-passes of unit peak gain, whose own energy is their `scale`. */
    struct {
        double scale, a1, a2, last, before, energy;
    } bands[BANDS] = {0};
    size_t band_count = 0;
    for (; band_count < BANDS; band_count++) {
        const double angle = 2 * M_PI * LOWEST_HZ * exp2((double)band_count / 2) / rate_hz;
        if (angle >= M_PI)
            break;
        const double alpha = sin(angle) * sinh(M_LN2 / 4);
        bands[band_count].scale = alpha / (1 + alpha);
        bands[band_count].a1 = -2 * cos(angle) / (1 + alpha);
        bands[band_count].a2 = (1 - alpha) / (1 + alpha);
    }

    for (size_t frame = 0; frame < frames; frame++) {
        double tap = 0;
        for (size_t i = 0; i < count; i++)
            tap += taps[i * stride + frame];
        for (size_t i = 0; i < band_count; i++) {
            const double now = tap - bands[i].a1 * bands[i].last - bands[i].a2 * bands[i].before;
            bands[i].energy += (now - bands[i].before) * (now - bands[i].before);
            bands[i].before = bands[i].last;
            bands[i].last = now;
        }
    }

    double power = 0;
    for (size_t i = 0; i < band_count; i++)
        power += bands[i].energy * bands[i].scale / (double)band_count;
    return power;
}

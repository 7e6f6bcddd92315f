/* Levels for results, which must be finite to be JSON. */
#ifndef WFX_ANALYSIS_DECIBELS_H
#define WFX_ANALYSIS_DECIBELS_H

#include <math.h>

enum { WFX_LIMIT_DB = 300 };

/* The ratio in dB, clamped to WFX_LIMIT_DB either way. It is the lower limit if `energy` is 0.
 * Otherwise it is the upper limit if `unit` is 0 or either is NaN. */
static inline double wfx_energy_db(double energy, double unit)
{
    if (energy == 0)
        return -WFX_LIMIT_DB;
    return unit == 0 ? WFX_LIMIT_DB
                     : fmax(fmin(10 * log10(energy / unit), WFX_LIMIT_DB), -WFX_LIMIT_DB);
}

static inline double wfx_magnitude_db(double magnitude)
{
    return wfx_energy_db(magnitude * magnitude, 1);
}

#endif

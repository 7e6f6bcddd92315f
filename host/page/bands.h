/* The bands in which the page draws spectra and responses: a twelfth of an octave each, from 20 Hz
 * to 20 kHz. */
#ifndef WFX_PAGE_BANDS_H
#define WFX_PAGE_BANDS_H

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WFX_BAND_COUNT = 120 };

/* Room to take a power spectrum. */
typedef struct wfx_power_spectrum {
    uint32_t rate_hz;
    size_t size;
    double complex *samples, *roots;
    double *power; /* size / 2 + 1 bins */
} wfx_power_spectrum;

/* Of the next power of two from `frames`, and all zero. free() its samples, which are NULL if there
 * is no memory. */
wfx_power_spectrum wfx_power_spectrum_create(uint32_t rate_hz, size_t frames);

static inline double wfx_bin_power(double complex bin)
{
    return creal(bin) * creal(bin) + cimag(bin) * cimag(bin);
}

/* The sum of the bins in a band, which is widened to `least_bins` if it is narrower. *bins is how
 * many those are. A band beyond half the rate is silent. */
double wfx_band_power(const wfx_power_spectrum *spectrum, size_t band, double least_bins,
                      double *bins);

#endif

#include "host/page/bands.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/cpu/dft.h"

enum { LOWEST_HZ = 20, HIGHEST_HZ = 20000 };

wfx_power_spectrum wfx_power_spectrum_create(uint32_t rate_hz, size_t frames)
{
    wfx_power_spectrum self = {rate_hz, .size = 4};
    while (self.size < frames)
        self.size *= 2;
    self.samples = calloc(2 * self.size, sizeof *self.samples);
    if (self.samples) {
        self.roots = self.samples + self.size;
        self.power = (double *)(self.roots + self.size / 2);
        wfx_dft_roots(self.roots, self.size);
    }
    return self;
}

double wfx_band_power(const wfx_power_spectrum *spectrum, size_t band, double least_bins,
                      double *bins)
{
    const double step = pow((double)HIGHEST_HZ / LOWEST_HZ, 1.0 / (WFX_BAND_COUNT - 1));
    const double size = (double)spectrum->size;
    const double centre = LOWEST_HZ * pow(step, (double)band) * size / spectrum->rate_hz;
    /* Bin k reaches from k - 0.5 to k + 0.5, and counts as far as it is in the band. */
    const double low = fmax(0, fmin(centre / sqrt(step), centre - least_bins / 2));
    const double high = fmin(size / 2, fmax(centre * sqrt(step), centre + least_bins / 2));
    *bins = high > low ? high - low : 1;
    double sum = 0;
    for (size_t k = (size_t)round(low); high > low && (double)k - 0.5 < high; k++)
        sum += spectrum->power[k] * (fmin(high, (double)k + 0.5) - fmax(low, (double)k - 0.5));
    return sum;
}

/* Welch's method, with sine windows that overlap by half, whose squares add up to 1. */
#include "effects/convolve/spectrum.h"

#include <math.h>

#include "kernels/cpu/dft.h"

enum { MAX_STEP_HZ = 4 };

static double tap_at(const double *taps, size_t frames, size_t first, size_t frame)
{
    return frame >= first && frame - first < frames ? taps[frame - first] : 0;
}

static double power_of(double complex x)
{
    return creal(x) * creal(x) + cimag(x) * cimag(x);
}

wfx_power_spectrum wfx_power_spectrum_of(const wfx_host *host, const double *taps, size_t frames,
                                         size_t delay_frames, uint32_t rate_hz)
{
    size_t size = 4;
    while (size * MAX_STEP_HZ < rate_hz)
        size *= 2;
    const size_t half = size / 2;
    wfx_power_spectrum self = {host->allocate((half + 1) * sizeof(double)), half + 1,
                               (double)rate_hz / (double)size};
    double complex *block = host->allocate(2 * size * sizeof *block);
    if (!self.powers || !block) {
        host->release(self.powers);
        host->release(block);
        return (wfx_power_spectrum){0};
    }
    double complex *roots = block + size;
    double *window = (double *)(roots + half);
    wfx_dft_roots(roots, size);
    for (size_t i = 0; i < size; i++)
        window[i] = sin(M_PI * (double)i / (double)size);

    /* Each transform takes two windows, as its real and imaginary parts. */
    const size_t first = half + delay_frames % size;
    for (size_t start = 0; start < first + frames; start += size) {
        for (size_t i = 0; i < size; i++)
            block[i] = window[i] * (tap_at(taps, frames, first, start + i) +
                                    I * tap_at(taps, frames, first, start + half + i));
        wfx_dft(block, size, roots);
        for (size_t k = 0; k <= half; k++)
            self.powers[k] += (power_of(block[k]) + power_of(block[(size - k) % size])) / 2;
    }
    host->release(block);
    return self;
}

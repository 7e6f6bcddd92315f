#include "host/measure/deconvolve.h"

#include <stdlib.h>

#include "host/analysis/sums.h"

/* The regularization, as a share of the sweep's mean power in a bin. An exponential sweep has ten
 * times this at its weakest. */
static const double least_power_share = 0.01;

wfx_status wfx_deconvolver_init(wfx_deconvolver *self, const double *sweep, size_t sweep_frames,
                                size_t recorded_frames, wfx_error *err)
{
    *self = (wfx_deconvolver){.fourier = wfx_fourier_create(recorded_frames)};
    if (!self->fourier.bins)
        return wfx_out_of_memory(err);
    wfx_fourier_forward(&self->fourier, sweep, sweep_frames);
    const double least_power = least_power_share * wfx_dot(sweep, sweep, sweep_frames);
    for (double complex *bin = self->fourier.bins;
         bin < self->fourier.bins + self->fourier.bin_count; bin++) {
        /* The regularization is steep, so that it leaves the sweep's band alone and does not
         * amplify noise outside it. */
        const double power = wfx_power_of(*bin) / least_power, cubed = power * power * power;
        *bin = conj(*bin) / least_power * cubed / (1 + cubed * power);
    }
    self->inverse = wfx_fourier_keep(&self->fourier);
    return self->inverse ? WFX_OK : wfx_out_of_memory(err);
}

void wfx_deconvolve(const wfx_deconvolver *self, const double *recorded, size_t recorded_frames,
                    double *response, size_t response_frames)
{
    wfx_fourier_forward(&self->fourier, recorded, recorded_frames);
    for (size_t k = 0; k < self->fourier.bin_count; k++)
        self->fourier.bins[k] *= self->inverse[k];
    wfx_fourier_inverse(&self->fourier, response, response_frames);
}

void wfx_deconvolver_release(wfx_deconvolver *self)
{
    free(self->fourier.bins);
    free(self->inverse);
}

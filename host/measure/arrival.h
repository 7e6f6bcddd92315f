/* Where a deconvolved response begins. Noise and the tails of distortion products come before it.
 */
#ifndef WFX_MEASURE_ARRIVAL_H
#define WFX_MEASURE_ARRIVAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct wfx_arrival {
    bool heard; /* the peak stands out of the noise */
    size_t frame;
    size_t start_frame; /* earlier if there is a quiet lead-in, as of a linear-phase filter */
    double peak, noise_power;
} wfx_arrival;

wfx_arrival wfx_arrival_find(const double *response, size_t frames, uint32_t rate_hz);

#endif

/* One path's response, as the points that the page draws. */
#ifndef WFX_REPORT_CURVES_H
#define WFX_REPORT_CURVES_H

#include <complex.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum { WFX_CURVE_LOW_HZ = 10 };
/* With this much zero padding, the narrowest possible peak reads under 0.2 dB low. */
enum { WFX_FINE_BINS_PER_FRAME = 8 };

/* What an impulse of 1 at one input brings to one output. */
typedef struct wfx_path_response {
    float *taps; /* NULL if nothing comes */
    size_t frames;
    int64_t first_frame; /* with the chain's latency taken out */
} wfx_path_response;

/* Buffers for the FFT of responses. */
typedef struct wfx_fine_spectrum {
    uint32_t rate_hz;
    size_t size;
    double complex *bins, *roots;
    double complex *timed_bins; /* of the taps times their frame numbers */
} wfx_fine_spectrum;

/* The size is at least the longest response's frames. free() its bins, which are NULL if there is
 * no memory. */
wfx_fine_spectrum wfx_fine_spectrum_create(uint32_t rate_hz, size_t least_size);

/* An object with "power", at even ratios from WFX_CURVE_LOW_HZ to half the rate. In detail, it also
 * has the "least" and "most" power around each point, the group "delay" in seconds, and the
 * "impulse". It leaves the path's spectrum in the bins. NULL if there is no memory. */
json_t *wfx_curves_describe(const wfx_fine_spectrum *spectrum, const wfx_path_response *path,
                            bool in_detail);

/* Only the "impulse". */
json_t *wfx_curves_describe_impulse(const wfx_path_response *path);

#endif

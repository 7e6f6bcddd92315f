/* A filter's partitions, transformed for the CPU convolver. Convolvers that run the same taps in
 * one block size share them. */
#ifndef WFX_EFFECTS_SPECTRA_H
#define WFX_EFFECTS_SPECTRA_H

#include "effects/convolver/convolver.h"
#include "kernels/cpu/fft.h"

/* From this many frames, a spectrum fills a page of memory. */
enum { WFX_LONG_SPECTRUM_FRAMES = 512 };

/* Floats from one spectrum to the next. Long spectra are padded by five cache lines, so that the
 * same bin of each falls in a different cache set. Short ones are contiguous: a callback finds them
 * out of the cache, and reads them fastest as one stream. */
static inline size_t wfx_spectrum_stride(size_t block_frames)
{
    return 2 * block_frames + (block_frames < WFX_LONG_SPECTRUM_FRAMES ? 0 : 80);
}

typedef struct wfx_filter_spectra {
    const wfx_fft_kernels *fft;
    size_t block_frames, partitions;
    size_t stride;
    const void *twiddles;
    float *responses; /* by response, then from the last partition to the first */
    float *silence;   /* one spectrum of it */
} wfx_filter_spectra;

static inline float *wfx_spectrum_of(const wfx_filter_spectra *self, size_t response,
                                     size_t partition)
{
    return self->responses + ((response + 1) * self->partitions - 1 - partition) * self->stride;
}

/* For the setup's stage. On failure *out is NULL. Errors: WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_filter_spectra_acquire(const wfx_filter *filter, const wfx_setup *setup,
                                      wfx_filter_spectra **out, wfx_error *err);

/* Accepts NULL. [set-up] */
void wfx_filter_spectra_release(wfx_filter_spectra *spectra, const wfx_host *host);

#endif

/* A filter's partitions, transformed for the CPU convolver. Convolvers that run one filter in one
 * block size at the same time, as a batch's do, share them. */
#ifndef WFX_EFFECTS_SPECTRA_H
#define WFX_EFFECTS_SPECTRA_H

#include "effects/convolver/convolver.h"
#include "kernels/cpu/fft.h"

/* From this many frames, a spectrum fills a page of memory. */
enum { WFX_LONG_SPECTRUM_FRAMES = 512 };

/* Floats from one spectrum to the next. Long ones lie five cache lines apart, so that one bin of
 * many does not crowd one cache set. Short ones touch, and are read as one stream: a callback finds
 * them cold, and would pay for every line that is prefetched in vain. */
static inline size_t wfx_spectrum_stride(size_t block_frames)
{
    return 2 * block_frames + (block_frames < WFX_LONG_SPECTRUM_FRAMES ? 0 : 80);
}

typedef struct wfx_spectra {
    const wfx_filter *filter;
    const wfx_fft_kernels *fft;
    size_t block_frames, partitions;
    size_t stride;
    void *twiddles;
    float *responses; /* by response, then from the last partition to the first */
    float *silence;   /* one spectrum of it */

    struct wfx_spectra *next;
    size_t users;
} wfx_spectra;

static inline float *wfx_spectrum_of(const wfx_spectra *self, size_t response, size_t partition)
{
    return self->responses + ((response + 1) * self->partitions - 1 - partition) * self->stride;
}

/* For the setup's stage; NULL if memory ran out. [set-up] */
wfx_spectra *wfx_spectra_acquire(const wfx_filter *filter, const wfx_setup *setup);

/* Accepts NULL. [set-up] */
void wfx_spectra_release(wfx_spectra *spectra, const wfx_host *host);

#endif

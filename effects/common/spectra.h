/* A filter's partitions, transformed for the CPU convolver. Convolvers that run one filter in one
 * block size at the same time, as a batch's do, share them. */
#ifndef WFX_EFFECTS_SPECTRA_H
#define WFX_EFFECTS_SPECTRA_H

#include "effects/common/convolver.h"
#include "kernels/cpu/fft.h"

/* Five cache lines between spectra, so that one bin of many does not crowd one cache set. */
enum { WFX_SPECTRUM_PADDING = 80 };

typedef struct wfx_spectra {
    const wfx_filter *filter;
    const wfx_fft_kernels *fft;
    size_t block_frames, partitions;
    size_t stride; /* floats from one spectrum to the next */
    void *twiddles;
    float *responses; /* by response, then partition */
    float *silence;   /* one spectrum of it */

    struct wfx_spectra *next;
    size_t users;
} wfx_spectra;

/* For the setup's stage; NULL if memory ran out. [set-up] */
wfx_spectra *wfx_spectra_acquire(const wfx_filter *filter, const wfx_setup *setup);

/* Accepts NULL. [set-up] */
void wfx_spectra_release(wfx_spectra *spectra, const wfx_host *host);

#endif

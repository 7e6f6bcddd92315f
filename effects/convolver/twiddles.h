/* The CPU transform's tables. One takes as long to make as a short clip does to convolve, so each
 * is kept for the life of the process. */
#ifndef WFX_EFFECTS_TWIDDLES_H
#define WFX_EFFECTS_TWIDDLES_H

#include "kernels/cpu/fft.h"

/* NULL if memory ran out. [set-up, on any thread] */
const void *wfx_twiddles_for(const wfx_fft_kernels *fft, size_t frames);

#endif

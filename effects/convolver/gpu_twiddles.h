/* The table of twiddle factors that kernels/gpu/fft.h and convolver_segments.h read. */
#ifndef WFX_EFFECTS_GPU_TWIDDLES_H
#define WFX_EFFECTS_GPU_TWIDDLES_H

#include <stddef.h>
#include <stdint.h>

size_t wfx_gpu_twiddle_bytes(uint32_t block_frames);

/* Fills a zeroed table of that size. */
void wfx_gpu_make_twiddles(float (*table)[2], uint32_t block_frames);

#endif

/* The convolver's GPU path, for taps that need no upload. */
#ifndef WFX_EFFECTS_CONVOLVER_GPU_H
#define WFX_EFFECTS_CONVOLVER_GPU_H

#include "effects/convolver/convolver.h"

/* The start() of wfx_convolver_gpu, with `taps` as for wfx_gpu_filter_acquire(). They must outlast
 * the state. */
wfx_status wfx_convolver_gpu_start(const wfx_filter *filter, wfx_gpu_buffer *taps,
                                   const wfx_setup *setup, void **state, wfx_error *err);

#endif

/* Launches mix_spans, of mix.cl. */
#ifndef WFX_KERNELS_GPU_SPANS_H
#define WFX_KERNELS_GPU_SPANS_H

#include <warpfx/gpu.h>

#include "kernels/gpu/mix_layout.h"

/* One launch, which it waits for. `b` may be NULL if no row reads it.
 * Errors: WFX_ERR_MEMORY, WFX_ERR_DEVICE. [set-up] */
wfx_status wfx_mix_spans(wfx_gpu *gpu, wfx_gpu_buffer *out, wfx_gpu_buffer *a, wfx_gpu_buffer *b,
                         const mix_span_row *rows, size_t count, wfx_error *err);

#endif

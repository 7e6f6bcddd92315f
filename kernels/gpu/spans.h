/* Launches the kernels of mix.cl that take spans. */
#ifndef WFX_KERNELS_GPU_SPANS_H
#define WFX_KERNELS_GPU_SPANS_H

#include <warpfx/gpu.h>

#include "kernels/gpu/mix_layout.h"

/* One launch, which it waits for. `b` may be NULL if no row reads it.
 * Errors: WFX_ERR_MEMORY, WFX_ERR_DEVICE. [set-up] */
wfx_status wfx_mix_spans(wfx_gpu *gpu, wfx_gpu_buffer *out, wfx_gpu_buffer *a, wfx_gpu_buffer *b,
                         const mix_span_row *rows, size_t count, wfx_error *err);

/* Adds to counts[i] the NaNs and infinities in frames 0 to `end` of spans[i]. One launch and one
 * small download. Errors: WFX_ERR_MEMORY, WFX_ERR_DEVICE. [set-up] */
wfx_status wfx_count_non_finite(wfx_gpu *gpu, wfx_gpu_buffer *samples, const mix_span *spans,
                                size_t count, uint64_t *counts, wfx_error *err);

#endif

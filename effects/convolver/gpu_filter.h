/* A filter as the convolver's kernels read it: the part of their state that never changes.
 * Convolvers that run the same filter on one GPU share it. */
#ifndef WFX_EFFECTS_GPU_FILTER_H
#define WFX_EFFECTS_GPU_FILTER_H

#include <warpfx/counts.h>

#include "effects/convolver/convolver.h"
#include "kernels/gpu/convolver_layout.h"

enum { WFX_GPU_BIN_BYTES = 2 * sizeof(float) };

typedef struct wfx_gpu_filter {
    uint32_t bits; /* a block has 1 << bits frames */
    wfx_gpu_buffer *twiddles;
    wfx_gpu_buffer *responses;
    wfx_gpu_buffer *routes;
    wfx_gpu_buffer *route_starts;
    void *shared; /* the original, of which this is a copy */
} wfx_gpu_filter;

/* How many partitions of a response are kept: all but its whole blocks of delay. */
size_t wfx_gpu_partitions(const wfx_response *response, uint32_t block_frames);

/* The buffer of responses. */
uint64_t wfx_gpu_response_bytes(const wfx_filter *filter, uint32_t block_frames);

/* The most device memory that wfx_gpu_filter_acquire() holds at once. */
uint64_t wfx_gpu_filter_bytes(const wfx_filter *filter, uint32_t block_frames);

/* Fills a zeroed `out`, which needs wfx_gpu_filter_release() even after a failure. `taps` is NULL,
 * or has the kept partitions of each response in turn, times its gain and over the block's frames.
 * Errors: WFX_ERR_MEMORY, WFX_ERR_DEVICE. [set-up] */
wfx_status wfx_gpu_filter_acquire(const wfx_filter *filter, wfx_gpu_buffer *taps,
                                  const wfx_setup *setup, wfx_gpu_filter *out, wfx_error *err);

/* The last user frees the buffers, through its own `gpu`. [set-up] */
void wfx_gpu_filter_release(wfx_gpu_filter *filter, const wfx_host *host, wfx_gpu *gpu);

/* The groups that transform so many frames. */
static inline uint32_t wfx_gpu_transform_groups(uint64_t frames)
{
    return (uint32_t)wfx_divide_up(frames, FFT_POINTS);
}

#endif

/* A bank of modes with two inputs and two outputs. kernels/gpu/modal_layout.h gives the sums. */
#ifndef WFX_KERNELS_MODAL_H
#define WFX_KERNELS_MODAL_H

#include <stddef.h>

#include "kernels/gpu/modal_layout.h"

typedef struct wfx_modal_frame {
    float left, right;
} wfx_modal_frame;

typedef struct wfx_modal_kernels {
    /* Overwrites `out` with the sum of the tiles' modes. `phase` is the position in the stream,
     * modulo MODAL_RUN_FRAMES. Any length or alignment. */
    void (*ring)(wfx_modal_frame *out, const wfx_modal_frame *in, size_t frames, size_t phase,
                 const modal_tile *tiles, modal_state *states, size_t tile_count);
} wfx_modal_kernels;

extern const wfx_modal_kernels wfx_modal_baseline, wfx_modal_avx2, wfx_modal_avx512;

#endif

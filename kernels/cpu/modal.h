/* A bank of modes with two inputs and two outputs. kernels/gpu/modal_layout.h gives the sums. */
#ifndef WFX_KERNELS_MODAL_H
#define WFX_KERNELS_MODAL_H

#include <stddef.h>

#include "kernels/fade_layout.h"
#include "kernels/gpu/modal_layout.h"

typedef struct wfx_modal_frame {
    float left, right;
} wfx_modal_frame;

typedef struct wfx_modal_bank {
    modal_tile *tiles;
    modal_state *states;
    modal_glide *glides; /* needed only to retune and to fade */
    size_t tile_count;
} wfx_modal_bank;

typedef struct wfx_modal_kernels {
    /* Overwrites `out` with the sum of the tiles' modes. `phase` is the position in the stream,
     * modulo MODAL_RUN_FRAMES. `share` is that of the points before the last change. Any length or
     * alignment. */
    void (*ring)(wfx_modal_frame *out, const wfx_modal_frame *in, size_t frames, size_t phase,
                 const wfx_modal_bank *bank, fade_share share);

    /* Changes the tiles, and keeps the modes' motion. Call it only between two runs. */
    void (*retune)(const wfx_modal_bank *bank, const modal_change *change);
} wfx_modal_kernels;

extern const wfx_modal_kernels wfx_modal_baseline, wfx_modal_avx2, wfx_modal_avx512;

#endif

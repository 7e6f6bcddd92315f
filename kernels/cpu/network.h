/* The steps of a feedback delay network, on rows that each hold a few frames of one signal.
 * They work in whole vectors, and so leave nothing of use in a row beyond `frames`. */
#ifndef WFX_KERNELS_NETWORK_H
#define WFX_KERNELS_NETWORK_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/fade_layout.h"
#include "kernels/network_layout.h"

enum { WFX_ROW_FRAMES = 64 };

typedef struct wfx_row {
    _Alignas(64) float frames[WFX_ROW_FRAMES];
} wfx_row;

typedef struct wfx_shelf_states {
    float of[NETWORK_SHELVES][SHELF_STATES][NETWORK_MAX_LINES];
} wfx_shelf_states;

typedef struct wfx_network_kernels {
    /* Fills each line from its input, through its gain and shelves. An input is as long as a row,
     * at any alignment, and may be its own line. */
    void (*absorb)(wfx_row *lines, const float *const *inputs, size_t count, size_t frames,
                   const network_table *table, wfx_shelf_states *states, fade_share share);

    /* Turns each pair of lines by its oscillator's angle. `depth` is the tangent of half the
     * greatest. */
    void (*rotate)(wfx_row *lines, size_t count, size_t frames, const network_table *table,
                   uint32_t first_frame, fade_gain depth);

    /* Mixes a power of two of rows by sums and differences, which multiplies the power by it.
     * The results go to `outputs`, at any alignment, or with NULL to the rows. */
    void (*hadamard)(float *const *outputs, wfx_row *rows, size_t count, size_t frames);

    /* A weighted sum of terms that are each as long as a row, at any alignment. */
    void (*sum)(wfx_row *out, const float *const *terms, const float *gains, size_t count);

    /* `out` may be `a`. `b` is as long as a row, at any alignment. */
    void (*mix)(wfx_row *out, const wfx_row *a, const fade_gain *a_gain, const float *b,
                const fade_gain *b_gain, size_t frames);
} wfx_network_kernels;

extern const wfx_network_kernels wfx_network_baseline, wfx_network_avx2, wfx_network_avx512;

#endif

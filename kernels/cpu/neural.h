/* The steps of a WaveNet and of an LSTM. A WaveNet's vectors run over frames, so any number of
 * channels fills them. A frame's result does not depend on its place in a call. */
#ifndef WFX_KERNELS_NEURAL_H
#define WFX_KERNELS_NEURAL_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/activation_layout.h"

/* The most frames in a call, and the most outputs that are summed in registers at once. */
enum { WFX_NEURAL_FRAMES = 128, WFX_NEURAL_GROUP = 4 };

/* The recent past of some channels, a row for each. A row has WFX_NEURAL_FRAMES more samples than
 * `frames`, which repeat its first, so that no call meets its end. The kernels work in whole
 * vectors, and leave nothing of use between a call's last frame and that many. */
typedef struct wfx_history_rows {
    float *samples;
    size_t stride;
    uint32_t frames;
    uint32_t now; /* where the call's first frame is */
} wfx_history_rows;

/* A causal convolution; with one tap, a matrix. For each group of outputs, `weights` has their
 * biases, then their weights for the condition, and then [tap][input][output], oldest tap first. */
typedef struct wfx_dilated_filter {
    uint32_t inputs, outputs, taps, dilation;
    float *weights;
} wfx_dilated_filter;

/* Each of the four gates has `padded` rows, a whole number of vectors. `weights` has the biases,
 * and then all rows for each input and each h in turn. */
typedef struct wfx_lstm_cell {
    uint32_t inputs, hidden, padded;
    float *weights;
} wfx_lstm_cell;

typedef struct wfx_neural_kernels {
    uint32_t lanes;

    /* Writes the filter's outputs, plus the `residual` rows, or else plus the weighted `condition`.
     * Either or both may be NULL. */
    void (*convolve)(const wfx_dilated_filter *filter, const wfx_history_rows *out,
                     const wfx_history_rows *in, const wfx_history_rows *residual,
                     const float *condition, size_t frames);

    /* Puts the rows through an activation, in place, and adds them to `sum`. */
    void (*activate)(const wfx_history_rows *rows, const wfx_history_rows *sum, size_t count,
                     unsigned activation, float slope, size_t frames);

    /* Moves h and c, of `padded` each, on by one frame. `gates` is scratch of four times that. */
    void (*lstm)(const wfx_lstm_cell *cell, const float *input, float *h, float *c, float *gates);
} wfx_neural_kernels;

extern const wfx_neural_kernels wfx_neural_baseline, wfx_neural_avx2, wfx_neural_avx512;

#endif

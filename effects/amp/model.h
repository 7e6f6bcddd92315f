/* A Neural Amp Modeler capture: one causal network, from one channel to one. All weights are in the
 * order of the file. A matrix is [output][input], and a convolution [output][input][tap], of which
 * the last tap is the newest. */
#ifndef WFX_EFFECTS_AMP_MODEL_H
#define WFX_EFFECTS_AMP_MODEL_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/activation_layout.h"

enum {
    WFX_AMP_MAX_WEIGHTS = 1 << 20,
    WFX_AMP_MAX_LAYERS = 1024,
    WFX_AMP_MAX_WIDTH = 1024,      /* a layer's channels, or an LSTM's hidden size */
    WFX_AMP_MAX_FRAMES = 1 << 18,  /* of the receptive field */
    WFX_AMP_MAX_HISTORY = 1 << 23, /* past samples that the layers of one instance hold */
};

/* With x the model's input and u the layer's:
 *
 *   z = activation(convolution(u) + bias + input_weights x)
 *   the array's head sum gains z, and the next layer's u is u + mix z + mix_bias */
typedef struct wfx_wavenet_layer {
    uint32_t taps, dilation;
    unsigned activation;
    float slope;
    const float *convolution, *bias, *input_weights, *mix, *mix_bias;
} wfx_wavenet_layer;

/* Its first u is `rechannel` times the last u of the array before, or times x. Its head sum starts
 * as that array's head output, or as 0. Its head output is a convolution of the sum. */
typedef struct wfx_wavenet_array {
    uint32_t inputs, channels;
    const float *rechannel;
    size_t layer_count; /* at least 1 */
    wfx_wavenet_layer *layers;
    uint32_t head_outputs, head_taps;
    const float *head, *head_bias; /* the bias may be NULL */
} wfx_wavenet_array;

/* A Linear model is one layer of one channel, with no activation. */
typedef struct wfx_wavenet {
    size_t array_count;
    wfx_wavenet_array *arrays;
    float scale;             /* of the last head output, which is one channel */
    uint32_t history_frames; /* the receptive field, less the present frame */
} wfx_wavenet;

/* The gates are input, forget, candidate and output, each of `hidden` rows. */
typedef struct wfx_lstm_layer {
    uint32_t inputs;
    const float *weights; /* over the layer's input, and then its own h */
    const float *bias, *first_h, *first_c;
} wfx_lstm_layer;

typedef struct wfx_lstm {
    uint32_t hidden;
    size_t layer_count;
    wfx_lstm_layer *layers;
    const float *head; /* over the last layer's h */
    float head_bias;
    uint32_t warm_up_frames; /* of silence, between first_h and first_c and the first sound */
} wfx_lstm;

/* It is a WaveNet or an LSTM; the other is all zero. */
typedef struct wfx_amp_model {
    wfx_wavenet wavenet;
    wfx_lstm lstm;
    uint32_t rate_hz;
    uint64_t multiply_adds; /* for one frame */
    size_t weight_count;
    float *weights;
} wfx_amp_model;

#endif

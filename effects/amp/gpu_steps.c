/* Each array is a plain step for its rechannelling, a step for each layer, and a plain one for its
 * head. */
#include "effects/amp/gpu_steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

static uint32_t quads_of(uint32_t channels)
{
    return (uint32_t)wfx_divide_up(channels, 4);
}

uint64_t wfx_wavenet_turns(const wavenet_step *step)
{
    const uint64_t tiles = step->padded_quads / WAVENET_THREAD_QUADS;
    return 2 + tiles * (4 + (uint64_t)step->taps * step->input_quads + step->output_quads);
}

/* For a signal that a convolution will read. */
static wavenet_ring add_ring(wfx_wavenet_layout *layout, uint32_t channels, uint32_t taps,
                             uint32_t dilation)
{
    const uint64_t quads = quads_of(channels), start = layout->ring_quads;
    const uint64_t history = (uint64_t)(taps - 1) * dilation, slice = layout->slice_frames;
    uint64_t frames = WAVENET_TILE_FRAMES;
    while (frames < history + slice)
        frames *= 2;
    layout->ring_quads += quads * frames;
    layout->frame_quads += quads;
    layout->streamed_quads += quads * (slice + wfx_min(history, (taps - 1) * slice));
    return (wavenet_ring){(unsigned)start, (unsigned)(frames - 1)};
}

/* The input of a layer, or after the last of them that of the next array. */
static wavenet_ring add_layer_ring(wfx_wavenet_layout *layout, const wfx_wavenet_array *array,
                                   size_t layer)
{
    return layer < array->layer_count ? add_ring(layout, array->channels, array->layers[layer].taps,
                                                 array->layers[layer].dilation)
                                      : add_ring(layout, array->channels, 1, 1);
}

static void add_step(wfx_wavenet_layout *layout, wavenet_step *steps, uint32_t inputs,
                     uint32_t outputs, wavenet_step step)
{
    step.input_quads = quads_of(inputs);
    step.output_quads = quads_of(outputs);
    step.padded_quads = (unsigned)wfx_round_up(step.output_quads, WAVENET_THREAD_QUADS);
    const uint64_t padded = step.padded_quads;
    const uint64_t convolution = 4 * padded * step.taps * step.input_quads;
    const uint64_t mix = step.has_next ? 4 * padded * step.output_quads : 0;

    step.weights = (unsigned)layout->weight_quads;
    layout->weight_quads += WAVENET_ROWS * padded + convolution;
    step.mix = (unsigned)layout->weight_quads;
    layout->weight_quads += mix;
    layout->multiply_adds += 4 * (padded + convolution + mix);
    layout->most_turns = wfx_max(layout->most_turns, wfx_wavenet_turns(&step));
    if (steps)
        steps[layout->step_count] = step;
    layout->step_count++;
}

wfx_wavenet_layout wfx_wavenet_lay_out(const wfx_wavenet *net, uint32_t slice_frames,
                                       wavenet_step *steps)
{
    wfx_wavenet_layout layout = {.slice_frames =
                                     (uint32_t)wfx_round_up(slice_frames, WAVENET_TILE_FRAMES)};
    const wfx_wavenet_array *first = net->arrays, *last = first + net->array_count - 1;
    wavenet_ring u = {0}, sums = add_ring(&layout, first->channels, first->head_taps, 1);
    for (const wfx_wavenet_array *array = first; array <= last; array++) {
        const uint32_t channels = array->channels;
        const wavenet_ring input = u;
        u = add_layer_ring(&layout, array, 0);
        add_step(&layout, steps, array->inputs, channels,
                 (wavenet_step){input, u, .taps = array == first ? 0 : 1});

        for (size_t i = 0; i < array->layer_count; i++) {
            const wfx_wavenet_layer *layer = &array->layers[i];
            wavenet_step step = {.from = u,
                                 .sums = sums,
                                 .taps = layer->taps,
                                 .dilation = layer->dilation,
                                 .is_layer = true,
                                 .adds_to_sums = array > first || i > 0,
                                 .has_next = array < last || i + 1 < array->layer_count,
                                 .activation = layer->activation,
                                 .slope = layer->slope};
            if (step.has_next)
                step.next = u = add_layer_ring(&layout, array, i + 1);
            add_step(&layout, steps, channels, channels, step);
        }

        const wavenet_ring head = sums;
        sums = add_ring(&layout, array->head_outputs, array < last ? array[1].head_taps : 1, 1);
        add_step(&layout, steps, channels, array->head_outputs,
                 (wavenet_step){head, sums, .taps = array->head_taps, .dilation = 1});
    }
    layout.result = sums;
    return layout;
}

/* Weights in the file's order. */
typedef struct convolution {
    const float *weights, *bias;
    size_t outputs, inputs, taps;
} convolution;

static float *row_of(float *weights, const wavenet_step *step, size_t row)
{
    return weights + 4 * (step->weights + row * step->padded_quads);
}

static void pack_matrices(float *to, size_t input_quads, convolution from, double scale)
{
    for (size_t out = 0; out < from.outputs; out++)
        for (size_t in = 0; in < from.inputs; in++)
            for (size_t tap = 0; tap < from.taps; tap++) {
                const size_t matrix = (out / 4 * from.taps + tap) * input_quads + in / 4;
                to[16 * matrix + 4 * (in % 4) + out % 4] = (float)(scale * *from.weights++);
            }
}

/* Adds the convolution's response to a constant input. */
static void add_response(double *sums, convolution of, const double *input)
{
    for (size_t out = 0; out < of.outputs; out++) {
        sums[out] += of.bias ? of.bias[out] : 0;
        for (size_t i = 0; i < of.inputs * of.taps; i++)
            sums[out] += *of.weights++ * input[i / of.taps];
    }
}

static double activate(const wfx_wavenet_layer *layer, double x)
{
    switch (layer->activation) {
    case ACTIVATION_TANH:
        return tanh(x);
    case ACTIVATION_HARDTANH:
        return fmax(-1, fmin(x, 1));
    case ACTIVATION_SIGMOID:
        return 1 / (1 + exp(-x));
    case ACTIVATION_SILU:
        return x / (1 + exp(-x));
    case ACTIVATION_SOFTSIGN:
        return x / (1 + fabs(x));
    default:
        return x < 0 ? layer->slope * x : x;
    }
}

/* The network's signals in silence. The rings leave these out, so they move into the biases. */
typedef struct resting {
    double *u, *sums, *scratch;
} resting;

static void pack_layer(float *weights, const wavenet_step *step, const wfx_wavenet_layer *layer,
                       size_t channels, resting rest)
{
    const convolution taps = {layer->convolution, layer->bias, channels, channels, layer->taps};
    const convolution mix = {layer->mix, layer->mix_bias, channels, channels, 1};
    double *z = memset(rest.scratch, 0, channels * sizeof *z);
    pack_matrices(row_of(weights, step, WAVENET_ROWS), step->input_quads, taps, 1);
    add_response(z, taps, rest.u);
    for (size_t i = 0; i < channels; i++) {
        row_of(weights, step, WAVENET_INPUT_WEIGHTS)[i] = layer->input_weights[i];
        row_of(weights, step, WAVENET_BIASES)[i] = (float)z[i];
        z[i] = activate(layer, z[i]);
        rest.sums[i] += z[i];
    }
    if (step->has_next) {
        pack_matrices(weights + 4 * (size_t)step->mix, step->padded_quads, mix, 1);
        add_response(rest.u, mix, z);
    }
}

/* It replaces `signal` with its own result. With no taps, its input is the model's. */
static void pack_plain(float *weights, const wavenet_step *step, convolution from, double scale,
                       double *signal, double *scratch)
{
    if (step->taps > 0)
        pack_matrices(row_of(weights, step, WAVENET_ROWS), step->input_quads, from, scale);
    else
        memcpy(row_of(weights, step, WAVENET_INPUT_WEIGHTS), from.weights,
               from.outputs * sizeof *weights);
    add_response(memset(scratch, 0, from.outputs * sizeof *scratch), from, signal);
    memcpy(signal, scratch, from.outputs * sizeof *signal);
}

bool wfx_wavenet_pack(const wfx_wavenet *net, const wavenet_step *steps, float *weights,
                      double *rest)
{
    const wfx_wavenet_array *last = net->arrays + net->array_count - 1;
    size_t widest = 1;
    for (const wfx_wavenet_array *array = net->arrays; array <= last; array++)
        widest = wfx_max(widest, array->channels);
    double *memory = calloc(3 * widest, sizeof *memory);
    if (!memory)
        return false;

    const resting at = {memory, memory + widest, memory + 2 * widest};
    for (const wfx_wavenet_array *array = net->arrays; array <= last; array++) {
        const convolution rechannel = {array->rechannel, NULL, array->channels, array->inputs, 1};
        const convolution head = {array->head, array->head_bias, array->head_outputs,
                                  array->channels, array->head_taps};
        pack_plain(weights, steps++, rechannel, 1, at.u, at.scratch);
        for (size_t i = 0; i < array->layer_count; i++)
            pack_layer(weights, steps++, &array->layers[i], array->channels, at);
        pack_plain(weights, steps++, head, array == last ? net->scale : 1, at.sums, at.scratch);
    }
    *rest = net->scale * at.sums[0];
    free(memory);
    return true;
}

/* A WaveNet, one layer at a time over a step of frames. */
#include <stdbool.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/amp/network_cpu.h"

/* A history buffer has at least this many frames, so that few steps must copy their frames to its
 * other end. */
enum { LEAST_HISTORY_FRAMES = 1024 };

/* Each array has these filters and histories, and then two and one for each layer. */
enum { RECHANNEL, HEAD, ARRAY_FILTERS };
enum { ACTIVATED, HEAD_SUM, LAST_OUTPUT, ARRAY_HISTORIES };

static size_t count_layers(const wfx_wavenet *wavenet)
{
    size_t count = 0;
    for (size_t i = 0; i < wavenet->array_count; i++)
        count += wavenet->arrays[i].layer_count;
    return count;
}

/* A filter as the model has it. Its bias and its weights for the condition may be NULL. */
typedef struct filter_source {
    uint32_t inputs, outputs, taps, dilation;
    const float *weights, *bias, *condition;
    float scale;
} filter_source;

/* It moves *next on, unless that is NULL because the arena only counts. */
static void pack_filter(filter_source from, wfx_arena *arena, wfx_dilated_filter **next)
{
    const size_t terms = (size_t)from.taps * from.inputs;
    float *weights = wfx_arena_take(arena, (2 + terms) * from.outputs * sizeof(float));
    if (!weights || !*next)
        return;
    *(*next)++ = (wfx_dilated_filter){from.inputs, from.outputs, from.taps, from.dilation, weights};
    for (size_t output = 0; output < from.outputs; output++) {
        const size_t place = output % WFX_NEURAL_GROUP, first = output - place;
        const size_t count = wfx_min(from.outputs - first, WFX_NEURAL_GROUP);
        const float *row = from.weights + output * terms;
        float *to = weights + first * (2 + terms) + place;
        to[0] = from.bias ? from.scale * from.bias[output] : 0;
        to[count] = from.condition ? from.condition[output] : 0;
        for (size_t term = 0; term < terms; term++)
            to[(2 + term) * count] =
                from.scale * row[term % from.inputs * from.taps + term / from.inputs];
    }
}

static void *pack(const wfx_cpu_network *network, wfx_arena *arena)
{
    const wfx_wavenet *wavenet = &network->model->wavenet;
    const size_t count = ARRAY_FILTERS * wavenet->array_count + 2 * count_layers(wavenet);
    wfx_dilated_filter *filters = wfx_arena_take(arena, count * sizeof *filters), *next = filters;
    for (size_t i = 0; i < wavenet->array_count; i++) {
        const wfx_wavenet_array *array = &wavenet->arrays[i];
        const uint32_t width = array->channels;
        const float scale = i + 1 == wavenet->array_count ? wavenet->scale : 1;
        pack_filter((filter_source){array->inputs, width, 1, 1, array->rechannel, .scale = 1},
                    arena, &next);
        pack_filter((filter_source){width, array->head_outputs, array->head_taps, 1, array->head,
                                    array->head_bias, .scale = scale},
                    arena, &next);
        for (size_t k = 0; k < array->layer_count; k++) {
            const wfx_wavenet_layer *layer = &array->layers[k];
            pack_filter((filter_source){width, width, layer->taps, layer->dilation,
                                        layer->convolution, layer->bias, layer->input_weights, 1},
                        arena, &next);
            pack_filter(
                (filter_source){width, width, 1, 1, layer->mix, layer->mix_bias, .scale = 1}, arena,
                &next);
        }
    }
    return filters;
}

/* For filters that reach so many frames back. With none it stands still, and has no `frames`. */
static wfx_history_rows take_history(wfx_arena *arena, size_t channels, size_t reach)
{
    const size_t frames =
        reach ? wfx_max(wfx_round_up(reach, 64) + WFX_NEURAL_FRAMES, LEAST_HISTORY_FRAMES) : 0;
    /* An odd number of cache lines apart, so that rows do not compete for one cache set. */
    const size_t stride = frames + WFX_NEURAL_FRAMES + 16;
    return (wfx_history_rows){wfx_arena_take(arena, channels * stride * sizeof(float)), stride,
                              (uint32_t)frames, 0};
}

static void *instance(const wfx_cpu_network *network, wfx_arena *arena)
{
    const wfx_wavenet *wavenet = &network->model->wavenet;
    wfx_history_rows *all = wfx_arena_take(
        arena, (ARRAY_HISTORIES * wavenet->array_count + count_layers(wavenet)) * sizeof *all);
    size_t count = 0;
    for (size_t i = 0; i < wavenet->array_count; i++) {
        const wfx_wavenet_array *array = &wavenet->arrays[i];
        for (size_t k = 0; k < ARRAY_HISTORIES + array->layer_count; k++, count++) {
            const wfx_wavenet_layer *layer =
                k < ARRAY_HISTORIES ? NULL : &array->layers[k - ARRAY_HISTORIES];
            const size_t reach = layer           ? (size_t)(layer->taps - 1) * layer->dilation
                                 : k == HEAD_SUM ? array->head_taps - 1
                                                 : 0;
            const wfx_history_rows rows = take_history(arena, array->channels, reach);
            if (all)
                all[count] = rows;
        }
    }
    return all;
}

/* Makes new frames readable by every tap. At rest, the whole history is filled with the first of
 * them. */
static void keep(const wfx_history_rows *rows, size_t channels, size_t frames, bool rests)
{
    const size_t now = rows->now, end = now + frames, length = rows->frames;
    if (length == 0 || (now >= WFX_NEURAL_FRAMES && end <= length && !rests))
        return;
    for (float *row = rows->samples; channels > 0; channels--, row += rows->stride) {
        const float first = row[now];
        for (size_t i = 0; rests && i < length + WFX_NEURAL_FRAMES; i++)
            row[i] = first;
        if (end > length)
            memcpy(row, row + length, (end - length) * sizeof *row);
        if (now < WFX_NEURAL_FRAMES)
            memcpy(row + length + now, row + now,
                   (wfx_min(end, WFX_NEURAL_FRAMES) - now) * sizeof *row);
    }
}

static void advance(wfx_history_rows *rows, size_t frames)
{
    const uint32_t end = rows->now + (uint32_t)frames;
    if (rows->frames)
        rows->now = end < rows->frames ? end : end - rows->frames;
}

static void step(const wfx_cpu_network *network, wfx_history_rows *histories, float *samples,
                 size_t frames, bool rests)
{
    const wfx_wavenet *wavenet = &network->model->wavenet;
    const wfx_neural_kernels *kernels = network->kernels;
    const wfx_dilated_filter *filters = network->weights;
    const wfx_history_rows signal = {.samples = samples};
    const wfx_history_rows *input = &signal;
    const size_t moved = rests ? 0 : frames;

    for (size_t row = 0; row < wavenet->arrays[0].channels; row++) {
        const wfx_history_rows *sum = &histories[HEAD_SUM];
        memset(sum->samples + row * sum->stride + sum->now, 0, frames * sizeof(float));
    }
    for (size_t i = 0; i < wavenet->array_count; i++) {
        const wfx_wavenet_array *array = &wavenet->arrays[i];
        const bool is_last = i + 1 == wavenet->array_count;
        const wfx_dilated_filter *head = &filters[HEAD];
        wfx_history_rows *z = &histories[ACTIVATED], *sum = &histories[HEAD_SUM];
        wfx_history_rows *u = &histories[ARRAY_HISTORIES];
        kernels->convolve(&filters[RECHANNEL], u, input, NULL, NULL, frames);
        input = &histories[LAST_OUTPUT];
        filters += ARRAY_FILTERS;

        for (size_t k = 0; k < array->layer_count; k++, filters += 2, u++) {
            const wfx_wavenet_layer *layer = &array->layers[k];
            const bool has_next = k + 1 < array->layer_count;
            keep(u, array->channels, frames, rests);
            kernels->convolve(&filters[0], z, u, NULL, samples, frames);
            kernels->activate(z, sum, array->channels, layer->activation, layer->slope, frames);
            if (has_next || !is_last)
                kernels->convolve(&filters[1], has_next ? u + 1 : input, z, u, NULL, frames);
            advance(u, moved);
        }
        histories = u;
        keep(sum, array->channels, frames, rests);
        kernels->convolve(head, is_last ? &signal : &histories[HEAD_SUM], sum, NULL, NULL, frames);
        advance(sum, moved);
    }
}

static void run(const wfx_cpu_network *network, void *histories, float *samples, size_t frames)
{
    step(network, histories, samples, frames, false);
}

static float rest(const wfx_cpu_network *network, void *histories)
{
    float samples[WFX_NEURAL_FRAMES] = {0};
    step(network, histories, samples, 1, true);
    return samples[0];
}

const wfx_cpu_architecture wfx_wavenet_cpu = {pack, instance, rest, run};

/* An LSTM, one frame at a time. */
#include <string.h>

#include <warpfx/counts.h>

#include "effects/amp/network_cpu.h"

enum { GATES = 4 };

typedef struct packed_lstm {
    float *resting; /* the state after the warm-up */
    float resting_output;
    wfx_lstm_cell cells[];
} packed_lstm;

static size_t padded_of(const wfx_cpu_network *network)
{
    return wfx_round_up(network->model->lstm.hidden, network->kernels->lanes);
}

/* An instance is each layer's h and c, and then scratch for the gates. */
static size_t instance_bytes(const wfx_cpu_network *network)
{
    return (2 * network->model->lstm.layer_count + GATES) * padded_of(network) * sizeof(float);
}

static void *instance(const wfx_cpu_network *network, wfx_arena *arena)
{
    return wfx_arena_take(arena, instance_bytes(network));
}

static void run(const wfx_cpu_network *network, void *state, float *samples, size_t frames)
{
    const wfx_lstm *lstm = &network->model->lstm;
    const packed_lstm *packed = network->weights;
    const size_t padded = padded_of(network);
    float *gates = (float *)state + 2 * lstm->layer_count * padded;
    for (size_t frame = 0; frame < frames; frame++) {
        const float *input = &samples[frame];
        for (size_t i = 0; i < lstm->layer_count; i++) {
            float *h = (float *)state + 2 * i * padded;
            network->kernels->lstm(&packed->cells[i], input, h, h + padded, gates);
            input = h;
        }
        float sum = lstm->head_bias;
        for (size_t i = 0; i < lstm->hidden; i++)
            sum += lstm->head[i] * input[i];
        samples[frame] = sum;
    }
}

static void pack_cell(const wfx_lstm_layer *layer, const wfx_lstm_cell *cell)
{
    const size_t columns = cell->inputs + cell->hidden, rows = (size_t)GATES * cell->padded;
    for (size_t row = 0; row < (size_t)GATES * cell->hidden; row++) {
        float *to = cell->weights + row / cell->hidden * cell->padded + row % cell->hidden;
        *to = layer->bias[row];
        for (size_t column = 0; column < columns; column++)
            to[(1 + column) * rows] = layer->weights[row * columns + column];
    }
}

static void warm_up(wfx_cpu_network network, packed_lstm *packed)
{
    network.weights = packed;
    for (uint32_t i = 0; i < wfx_max(network.model->lstm.warm_up_frames, 1); i++) {
        packed->resting_output = 0;
        run(&network, packed->resting, &packed->resting_output, 1);
    }
}

static void *pack(const wfx_cpu_network *network, wfx_arena *arena)
{
    const wfx_lstm *lstm = &network->model->lstm;
    const size_t padded = padded_of(network);
    packed_lstm *packed =
        wfx_arena_take(arena, sizeof *packed + lstm->layer_count * sizeof *packed->cells);
    float *state = instance(network, arena);
    for (size_t i = 0; i < lstm->layer_count; i++) {
        const wfx_lstm_layer *layer = &lstm->layers[i];
        float *weights = wfx_arena_take(arena, (1 + (size_t)layer->inputs + lstm->hidden) * GATES *
                                                   padded * sizeof(float));
        if (!packed)
            continue;
        packed->cells[i] = (wfx_lstm_cell){layer->inputs, lstm->hidden, (uint32_t)padded, weights};
        pack_cell(layer, &packed->cells[i]);
        memcpy(state + 2 * i * padded, layer->first_h, lstm->hidden * sizeof(float));
        memcpy(state + (2 * i + 1) * padded, layer->first_c, lstm->hidden * sizeof(float));
    }
    if (packed) {
        packed->resting = state;
        warm_up(*network, packed);
    }
    return packed;
}

static float rest(const wfx_cpu_network *network, void *state)
{
    const packed_lstm *packed = network->weights;
    memcpy(state, packed->resting, instance_bytes(network));
    return packed->resting_output;
}

const wfx_cpu_architecture wfx_lstm_cpu = {pack, instance, rest, run};

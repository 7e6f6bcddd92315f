/* The model by its definition, in float64 and a frame at a time. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "effects/amp/amp.h"

typedef struct reference {
    wfx_amp_gains gains;
    const wfx_amp *amp;
    const wfx_host *host;
    uint64_t frame;
    /* An instance is its mean, and then the memory of each layer in turn. After one for each
     * channel comes one whose input has only been silence. */
    size_t instance_size;
    double *instances;
    double u[WFX_AMP_MAX_WIDTH], z[WFX_AMP_MAX_WIDTH], sum[WFX_AMP_MAX_WIDTH];
    double gates[4 * WFX_AMP_MAX_WIDTH];
} reference;

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double activate(const wfx_wavenet_layer *layer, double x)
{
    switch (layer->activation) {
    case ACTIVATION_TANH:
        return tanh(x);
    case ACTIVATION_HARDTANH:
        return fmax(-1, fmin(x, 1));
    case ACTIVATION_SIGMOID:
        return sigmoid(x);
    case ACTIVATION_SILU:
        return x * sigmoid(x);
    case ACTIVATION_SOFTSIGN:
        return x / (1 + fabs(x));
    default:
        return x < 0 ? layer->slope * x : x;
    }
}

static double dot(const float *weights, size_t stride, const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += weights[i * stride] * values[i];
    return sum;
}

typedef struct convolution {
    const float *weights, *bias;
    size_t outputs, inputs, taps, dilation;
} convolution;

static convolution of_layer(const wfx_wavenet_array *array, const wfx_wavenet_layer *layer)
{
    return (convolution){layer->convolution, layer->bias, array->channels,
                         array->channels,    layer->taps, layer->dilation};
}

static convolution of_head(const wfx_wavenet_array *array)
{
    return (convolution){array->head,     array->head_bias, array->head_outputs,
                         array->channels, array->head_taps, 1};
}

static size_t ring_frames(convolution filter)
{
    return (filter.taps - 1) * filter.dilation + 1;
}

/* Takes a frame into the filter's ring, and returns the memory after that. The input of frame 0 is
 * taken to have always been there. `out` may be `in`. */
static double *convolve(convolution filter, double *ring, uint64_t frame, const double *in,
                        double *out)
{
    const size_t length = ring_frames(filter), now = frame % length;
    for (size_t i = 0; i < (frame ? 1 : length); i++)
        memcpy(ring + (now + i) * filter.inputs, in, filter.inputs * sizeof *in);
    for (size_t row = 0; row < filter.outputs; row++)
        out[row] = filter.bias ? filter.bias[row] : 0;
    for (size_t tap = 0; tap < filter.taps; tap++) {
        const size_t age = (filter.taps - 1 - tap) * filter.dilation;
        const double *past = ring + (now + length - age) % length * filter.inputs;
        for (size_t row = 0; row < filter.outputs; row++)
            out[row] += dot(filter.weights + row * filter.inputs * filter.taps + tap, filter.taps,
                            past, filter.inputs);
    }
    return ring + length * filter.inputs;
}

static double play_wavenet(reference *self, double *memory, uint64_t frame, double x)
{
    const wfx_wavenet *net = &self->amp->model->wavenet;
    double *u = self->u, *z = self->z, *sum = self->sum;
    u[0] = x;
    memset(sum, 0, net->arrays[0].channels * sizeof *sum);
    for (const wfx_wavenet_array *array = net->arrays; array < net->arrays + net->array_count;
         array++) {
        const size_t channels = array->channels;
        for (size_t row = 0; row < channels; row++)
            z[row] = dot(array->rechannel + row * array->inputs, 1, u, array->inputs);
        memcpy(u, z, channels * sizeof *u);

        for (const wfx_wavenet_layer *layer = array->layers;
             layer < array->layers + array->layer_count; layer++) {
            memory = convolve(of_layer(array, layer), memory, frame, u, z);
            for (size_t row = 0; row < channels; row++) {
                z[row] = activate(layer, z[row] + layer->input_weights[row] * x);
                sum[row] += z[row];
            }
            for (size_t row = 0; row < channels; row++)
                u[row] += dot(layer->mix + row * channels, 1, z, channels) + layer->mix_bias[row];
        }
        memory = convolve(of_head(array), memory, frame, sum, sum);
    }
    return net->scale * sum[0];
}

/* A layer's memory is its h and then its c. */
static double play_lstm(reference *self, double *memory, double x)
{
    const wfx_lstm *net = &self->amp->model->lstm;
    const size_t hidden = net->hidden;
    const double *in = &x;
    for (const wfx_lstm_layer *layer = net->layers; layer < net->layers + net->layer_count;
         layer++, memory += 2 * hidden) {
        double *h = memory, *c = memory + hidden;
        for (size_t row = 0; row < 4 * hidden; row++) {
            const float *weights = layer->weights + row * (layer->inputs + hidden);
            self->gates[row] = dot(weights, 1, in, layer->inputs) +
                               dot(weights + layer->inputs, 1, h, hidden) + layer->bias[row];
        }
        const double *input = self->gates, *forget = input + hidden;
        const double *candidate = forget + hidden, *output = candidate + hidden;
        for (size_t i = 0; i < hidden; i++) {
            c[i] = sigmoid(forget[i]) * c[i] + sigmoid(input[i]) * tanh(candidate[i]);
            h[i] = sigmoid(output[i]) * tanh(c[i]);
        }
        in = h;
    }
    return dot(net->head, 1, in, hidden) + net->head_bias;
}

static double play(reference *self, double *instance, uint64_t frame, double x)
{
    return self->amp->model->lstm.layer_count ? play_lstm(self, instance + 1, x)
                                              : play_wavenet(self, instance + 1, frame, x);
}

static size_t instance_size(const wfx_amp_model *model)
{
    size_t size = 1 + 2 * model->lstm.layer_count * model->lstm.hidden;
    for (size_t i = 0; i < model->wavenet.array_count; i++) {
        const wfx_wavenet_array *array = &model->wavenet.arrays[i];
        size += ring_frames(of_head(array)) * array->channels;
        for (size_t layer = 0; layer < array->layer_count; layer++)
            size += ring_frames(of_layer(array, &array->layers[layer])) * array->channels;
    }
    return size;
}

static double *instance_at(const reference *self, size_t index)
{
    return self->instances + index * self->instance_size;
}

static void warm_up(reference *self, double *instance)
{
    const wfx_lstm *lstm = &self->amp->model->lstm;
    for (size_t layer = 0; layer < lstm->layer_count; layer++) {
        double *h = instance + 1 + 2 * layer * lstm->hidden, *c = h + lstm->hidden;
        for (size_t i = 0; i < lstm->hidden; i++) {
            h[i] = lstm->layers[layer].first_h[i];
            c[i] = lstm->layers[layer].first_c[i];
        }
    }
    double v = play(self, instance, 0, 0);
    for (uint32_t frame = 1; frame < lstm->warm_up_frames; frame++)
        v = play(self, instance, frame, 0);
    instance[0] = self->amp->dc_rate > 0 ? v : 0;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    reference *self = state;
    for (size_t channel = 0; channel < self->amp->channels; channel++)
        memcpy(instance_at(self, channel), instance_at(self, self->amp->channels),
               self->instance_size * sizeof *self->instances);
    self->frame = 1;
    return WFX_OK;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_amp *amp = effect;
    stage->flops_per_frame = 2.0 * (double)amp->model->multiply_adds * amp->channels;
    stage->fixed_bytes = (amp->channels + 1) * instance_size(amp->model) * sizeof(double);
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_amp *amp = effect;
    reference *self = *state = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->gains = amp->gains;
    self->amp = amp;
    self->host = setup->host;
    self->instance_size = instance_size(amp->model);
    self->instances =
        self->host->allocate((amp->channels + 1) * self->instance_size * sizeof *self->instances);
    if (!self->instances)
        return wfx_out_of_memory(err);
    warm_up(self, instance_at(self, amp->channels));
    return reset(self, err);
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    reference *self = state;
    for (size_t channel = 0; channel < self->amp->channels; channel++) {
        double *instance = instance_at(self, channel), *mean = instance;
        for (uint32_t i = 0; i < frames; i++) {
            const double x = wfx_ramp_at(&self->gains.input, i) * wfx_bus_f64(in, channel)[i];
            const double v = play(self, instance, self->frame + i, x);
            wfx_bus_f64(out, channel)[i] = wfx_ramp_at(&self->gains.output, i) * (v - *mean);
            *mean += self->amp->dc_rate * (v - *mean);
        }
    }
    self->frame += frames;
    wfx_ramp_advance(&self->gains.input, frames);
    wfx_ramp_advance(&self->gains.output, frames);
    return WFX_OK;
}

static void stop(void *state)
{
    reference *self = state;
    self->host->release(self->instances);
    free(self);
}

const wfx_path wfx_amp_reference = {plan, start, process, stop, reset, .glide = wfx_amp_glide};

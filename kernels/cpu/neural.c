#include "kernels/cpu/neural.h"

#include "kernels/cpu/vector.h"

enum { MOST_VECTORS = 4 };

WFX_INLINE vec magnitude_of(vec x)
{
    return (vec)((signed_vec)x & INT32_MAX);
}

WFX_INLINE vec clamp(vec x, float limit)
{
    const signed_vec signed_limit = ((signed_vec)x & INT32_MIN) | (signed_vec)vec_splat(limit);
    return vec_select(magnitude_of(x) > limit, (vec)signed_limit, x);
}

/* The minimax ratio up to 8.5, within 1.2e-8 of tanh: less than float32 can show. */
WFX_INLINE vec tanh_of(vec x)
{
    x = clamp(x, 8.5f);
    const vec s = x * x;
    const vec above =
        (((1.43330325e-8f * s + 2.12993909e-5f) * s + 3.53707885e-3f) * s + 0.134158596f) * s + 1;
    const vec below =
        (((8.17189175e-7f * s + 3.35377292e-4f) * s + 2.6034493e-2f) * s + 0.467491865f) * s + 1;
    return x * above / below;
}

WFX_INLINE vec sigmoid_of(vec x)
{
    return 0.5f + 0.5f * tanh_of(0.5f * x);
}

typedef struct convolution {
    wfx_dilated_filter filter;
    const float *in, *residual, *condition;
    float *out;
    size_t in_stride, residual_stride, out_stride;
    size_t in_frames, oldest; /* where the oldest tap of the call's first frame is */
} convolution;

/* Whichever are fewer, the weights or the inputs, stay in registers. SSE2 and AVX2 have only
 * sixteen. */
WFX_INLINE void add_products(vec sums[][MOST_VECTORS], const float *weights, size_t count,
                             const float *row, size_t vectors)
{
    WFX_UNROLL
    for (size_t i = 0; i < count * vectors; i++) {
        const size_t output = count > vectors ? i / vectors : i % count;
        const size_t v = count > vectors ? i % vectors : i / count;
        sums[output][v] += weights[output] * vec_load_once(row + v * LANES);
    }
}

/* `count` outputs from `first` on, by `vectors` of frames from `frame` on, in registers. */
WFX_INLINE void convolve_tile(const convolution *job, const float *weights, size_t first,
                              size_t count, size_t frame, size_t vectors)
{
    vec sums[WFX_NEURAL_GROUP][MOST_VECTORS];
    WFX_UNROLL
    for (size_t i = 0; i < count * vectors; i++)
        sums[i / vectors][i % vectors] = vec_splat(weights[i / vectors]);
    if (job->residual) {
        WFX_UNROLL
        for (size_t i = 0; i < count * vectors; i++)
            sums[i / vectors][i % vectors] +=
                vec_load(job->residual + (first + i / vectors) * job->residual_stride + frame +
                         i % vectors * LANES);
    } else if (job->condition) {
        WFX_UNROLL
        for (size_t i = 0; i < count * vectors; i++)
            sums[i / vectors][i % vectors] +=
                weights[count + i / vectors] *
                vec_load(job->condition + frame + i % vectors * LANES);
    }
    weights += 2 * count;

    size_t at = job->oldest;
    for (uint32_t tap = job->filter.taps; tap > 0; tap--) {
        const float *row = job->in + at + frame;
        const float *end = weights + job->filter.inputs * count;
        do {
            add_products(sums, weights, count, row, vectors);
            row += job->in_stride;
            weights += count;
        } while (weights < end);
        at += job->filter.dilation;
        at -= at >= job->in_frames ? job->in_frames : 0;
    }

    WFX_UNROLL
    for (size_t i = 0; i < count * vectors; i++)
        vec_store(job->out + (first + i / vectors) * job->out_stride + frame + i % vectors * LANES,
                  sums[i / vectors][i % vectors]);
}

WFX_INLINE void convolve_group(const convolution *job, const float *weights, size_t first,
                               size_t count, size_t frames)
{
    const size_t vectors = LANES < 16 && count == WFX_NEURAL_GROUP ? 3 : MOST_VECTORS;
    size_t frame = 0;
    for (; frame + (vectors - 1) * LANES < frames; frame += vectors * LANES)
        convolve_tile(job, weights, first, count, frame, vectors);
    for (; frame + LANES < frames; frame += (size_t)2 * LANES)
        convolve_tile(job, weights, first, count, frame, 2);
    for (; frame < frames; frame += LANES)
        convolve_tile(job, weights, first, count, frame, 1);
}

static void convolve(const wfx_dilated_filter *filter, const wfx_history_rows *out,
                     const wfx_history_rows *in, const wfx_history_rows *residual,
                     const float *condition, size_t frames)
{
    const size_t reach = (size_t)(filter->taps - 1) * filter->dilation;
    const convolution job = {*filter,
                             in->samples,
                             residual ? residual->samples + residual->now : NULL,
                             condition,
                             out->samples + out->now,
                             in->stride,
                             residual ? residual->stride : 0,
                             out->stride,
                             in->frames,
                             in->now - reach + (reach > in->now ? in->frames : 0)};
    const size_t output_floats = 2 + (size_t)filter->taps * filter->inputs;
    for (size_t first = 0; first < filter->outputs; first += WFX_NEURAL_GROUP) {
        const float *weights = filter->weights + first * output_floats;
        switch (filter->outputs - first) {
        case 1:
            convolve_group(&job, weights, first, 1, frames);
            break;
        case 2:
            convolve_group(&job, weights, first, 2, frames);
            break;
        case 3:
            convolve_group(&job, weights, first, 3, frames);
            break;
        default:
            convolve_group(&job, weights, first, WFX_NEURAL_GROUP, frames);
        }
    }
}

WFX_INLINE vec activation_of(vec x, unsigned activation, float slope)
{
    switch (activation) {
    case ACTIVATION_TANH:
        return tanh_of(x);
    case ACTIVATION_HARDTANH:
        return clamp(x, 1);
    case ACTIVATION_SIGMOID:
        return sigmoid_of(x);
    case ACTIVATION_SILU:
        return x * sigmoid_of(x);
    case ACTIVATION_SOFTSIGN:
        return x / (1 + magnitude_of(x));
    default:
        return vec_select(x < 0, slope * x, x);
    }
}

WFX_INLINE void activate_rows(wfx_history_rows rows, wfx_history_rows sum, size_t count,
                              unsigned activation, float slope, size_t frames)
{
    for (size_t frame = 0; frame < frames; frame += LANES) {
        float *at = rows.samples + rows.now + frame, *total = sum.samples + sum.now + frame;
        for (size_t row = 0; row < count; row++, at += rows.stride, total += sum.stride) {
            const vec z = activation_of(vec_load(at), activation, slope);
            vec_store(at, z);
            vec_store(total, vec_load(total) + z);
        }
    }
}

/* The two activations that nearly all models use have loops of their own. */
static void activate(const wfx_history_rows *rows, const wfx_history_rows *sum, size_t count,
                     unsigned activation, float slope, size_t frames)
{
    if (activation == ACTIVATION_LEAKY)
        activate_rows(*rows, *sum, count, ACTIVATION_LEAKY, slope, frames);
    else if (activation == ACTIVATION_TANH)
        activate_rows(*rows, *sum, count, ACTIVATION_TANH, slope, frames);
    else
        activate_rows(*rows, *sum, count, activation, slope, frames);
}

enum { GATES = 4 };

WFX_INLINE void add_column(vec *sums, const float *column, float factor)
{
    WFX_UNROLL
    for (size_t i = 0; i < GATES; i++)
        sums[i] += factor * vec_load(column + i * LANES);
}

static void lstm(const wfx_lstm_cell *cell, const float *input, float *h, float *c, float *gates)
{
    const size_t padded = cell->padded, rows = GATES * padded;
    for (size_t first = 0; first < rows; first += (size_t)GATES * LANES) {
        /* Two sets of sums, so that each waits half as long for the one before. */
        vec sums[GATES] = {0}, more[GATES] = {0};
        const float *column = cell->weights + first;
        add_column(more, column, 1);
        for (size_t i = 0; i < cell->inputs; i++)
            add_column(more, column += rows, input[i]);
        size_t i = 0;
        for (; i + 1 < cell->hidden; i += 2) {
            add_column(sums, column += rows, h[i]);
            add_column(more, column += rows, h[i + 1]);
        }
        if (i < cell->hidden)
            add_column(sums, column + rows, h[i]);
        for (i = 0; i < GATES; i++)
            vec_store(gates + first + i * LANES, sums[i] + more[i]);
    }
    for (size_t i = 0; i < padded; i += LANES) {
        const vec memory =
            sigmoid_of(vec_load(gates + padded + i)) * vec_load(c + i) +
            sigmoid_of(vec_load(gates + i)) * tanh_of(vec_load(gates + 2 * padded + i));
        vec_store(c + i, memory);
        vec_store(h + i, sigmoid_of(vec_load(gates + 3 * padded + i)) * tanh_of(memory));
    }
}

const wfx_neural_kernels WFX_AT_LEVEL(wfx_neural) = {LANES, convolve, activate, lstm};

/* A WaveNet for each channel, and its DC filter. The second axis of a grid is the channel.
 * effects/amp/amp.h has the arithmetic, and docs/internals/gpu-kernels.md the design. */
#include "kernels/activation_layout.h"
#include "kernels/gpu/dialect.h"
#include "kernels/gpu/wavenet_layout.h"

#define FRAMES WAVENET_THREAD_FRAMES
#define QUADS WAVENET_THREAD_QUADS

/* A straight line for `moving` frames, and then `end`. */
DEVFN float gain_at(float first, float step, u32 moving, float end, u32 frame)
{
    return frame < moving ? fma(step, (float)frame, first) : end;
}

DEVFN float4 add(float4 a, float4 b)
{
    return F4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}

DEVFN float4 subtract(float4 a, float4 b)
{
    return F4(a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w);
}

DEVFN float4 add_scaled(float4 sum, float4 a, float factor)
{
    return F4(fma(a.x, factor, sum.x), fma(a.y, factor, sum.y), fma(a.z, factor, sum.z),
              fma(a.w, factor, sum.w));
}

DEVFN float leaky(float x, float slope)
{
    return x < 0 ? slope * x : x;
}

/* The sigmoid is made from tanh, so that a kernel holds one copy of that for each sum. */
DEVFN float saturate_by(u32 activation, float x)
{
    if (activation == ACTIVATION_HARDTANH)
        return x < -1 ? -1 : x > 1 ? 1 : x;
    if (activation == ACTIVATION_SOFTSIGN)
        return x / (1 + fabs(x));
    const float curve = tanh(activation == ACTIVATION_TANH ? x : 0.5f * x);
    const float sigmoid = fma(0.5f, curve, 0.5f);
    return activation == ACTIVATION_TANH   ? curve
           : activation == ACTIVATION_SILU ? x * sigmoid
                                           : sigmoid;
}

DEVFN float4 activate(GLOBAL const wavenet_step *step, float4 a)
{
    const u32 kind = step->activation;
    const float slope = step->slope;
    if (kind == ACTIVATION_LEAKY)
        return F4(leaky(a.x, slope), leaky(a.y, slope), leaky(a.z, slope), leaky(a.w, slope));
    return F4(saturate_by(kind, a.x), saturate_by(kind, a.y), saturate_by(kind, a.z),
              saturate_by(kind, a.w));
}

DEVFN u32 row_at(GLOBAL const wavenet_step *step, u32 row, u32 quad)
{
    return step->weights + row * step->padded_quads + quad;
}

/* At set-up, with a group for each step but the first and the last, which are never layers. The
 * rests come from the device's own activations, so that silence gives silence. */
KERNEL_OF(WAVENET_THREADS)
void find_rests(GLOBAL const wavenet_step *RESTRICT steps, GLOBAL float4 *RESTRICT weights)
{
    GLOBAL const wavenet_step *step = steps + 1 + GROUP_X;
    for (u32 quad = THREAD_ID; quad < step->padded_quads; quad += WAVENET_THREADS)
        weights[row_at(step, WAVENET_RESTS, quad)] =
            activate(step, weights[row_at(step, WAVENET_BIASES, quad)]);
}

DEVFN u32 ring_at(GLOBAL const wavenet_ring *ring, u32 quad, u32 frame)
{
    return ring->start + quad * (ring->mask + 1) + (frame & ring->mask);
}

/* A thread's frames are a group apart, so each request of a warp is 512 bytes in a row. */
DEVFN void load(float4 *values, GLOBAL const float4 *rings, GLOBAL const wavenet_ring *ring,
                u32 quad, u32 frame)
{
    UNROLL for (u32 i = 0; i < FRAMES; i++) values[i] =
        rings[ring_at(ring, quad, frame + i * WAVENET_THREADS)];
}

DEVFN void store(GLOBAL float4 *rings, GLOBAL const wavenet_ring *ring, u32 quad, u32 frame,
                 const float4 *values)
{
    UNROLL for (u32 i = 0; i < FRAMES; i++)
        rings[ring_at(ring, quad, frame + i * WAVENET_THREADS)] = values[i];
}

/* All threads read the same matrix, which the cache broadcasts. */
DEVFN void add_product(float4 *sums, GLOBAL const float4 *matrix, const float4 *values)
{
    const float4 x = matrix[0], y = matrix[1], z = matrix[2], w = matrix[3];
    UNROLL for (u32 i = 0; i < FRAMES; i++)
    {
        sums[i] = add_scaled(add_scaled(sums[i], x, values[i].x), y, values[i].y);
        sums[i] = add_scaled(add_scaled(sums[i], z, values[i].z), w, values[i].w);
    }
}

/* Each term's input is asked for while the term before it is summed. */
DEVFN void convolve(float4 *tile, GLOBAL const wavenet_step *step, GLOBAL const float4 *weights,
                    GLOBAL const float4 *rings, u32 first_quad, u32 frame)
{
    const u32 terms = step->taps * step->input_quads;
    GLOBAL const float4 *matrix = weights + row_at(step, WAVENET_ROWS, 4 * terms * first_quad);
    u32 quad = 0;
    frame -= (step->taps - 1) * step->dilation;
    float4 values[FRAMES], coming[FRAMES];
    load(coming, rings, &step->from, quad, frame);
    for (u32 term = 0; term < terms; term++, matrix += 4) {
        UNROLL for (u32 i = 0; i < FRAMES; i++) values[i] = coming[i];
        if (++quad == step->input_quads) {
            quad = 0;
            frame += step->dilation;
        }
        if (term + 1 < terms)
            load(coming, rings, &step->from, quad, frame);
        UNROLL for (u32 q = 0; q < QUADS; q++)
            add_product(tile + q * FRAMES, matrix + 4 * terms * q, values);
    }
}

/* Adds one tile's share of the mix, so that z never leaves the registers, however wide the layer.
 */
DEVFN void mix_tile(const float4 *tile, GLOBAL const wavenet_step *step,
                    GLOBAL const float4 *weights, GLOBAL float4 *rings, u32 first_quad, u32 frame)
{
    for (u32 quad = 0; quad < step->output_quads; quad++) {
        GLOBAL const float4 *matrix =
            weights + step->mix + 4 * (quad * step->padded_quads + first_quad);
        float4 sums[FRAMES];
        load(sums, rings, first_quad == 0 ? &step->from : &step->next, quad, frame);
        UNROLL for (u32 q = 0; q < QUADS; q++) add_product(sums, matrix + 4 * q, tile + q * FRAMES);
        store(rings, &step->next, quad, frame, sums);
    }
}

DEVFN void run_tile(GLOBAL const wavenet_step *step, GLOBAL const float4 *weights,
                    GLOBAL float4 *rings, u32 first_quad, u32 frame, const float *inputs)
{
    float4 tile[QUADS * FRAMES];
    UNROLL for (u32 i = 0; i < QUADS * FRAMES; i++) tile[i] = add_scaled(
        F4(0, 0, 0, 0), weights[row_at(step, WAVENET_INPUT_WEIGHTS, first_quad + i / FRAMES)],
        inputs[i % FRAMES]);
    if (step->taps > 0)
        convolve(tile, step, weights, rings, first_quad, frame);
    if (step->is_layer) {
        UNROLL for (u32 i = 0; i < QUADS * FRAMES; i++)
        {
            const u32 quad = first_quad + i / FRAMES;
            const float4 sum = add(tile[i], weights[row_at(step, WAVENET_BIASES, quad)]);
            tile[i] = subtract(activate(step, sum), weights[row_at(step, WAVENET_RESTS, quad)]);
        }
    }
    if (step->has_next)
        mix_tile(tile, step, weights, rings, first_quad, frame);

    UNROLL for (u32 q = 0; q < QUADS; q++)
    {
        if (first_quad + q >= step->output_quads)
            continue;
        if (step->adds_to_sums) {
            float4 sums[FRAMES];
            load(sums, rings, &step->sums, first_quad + q, frame);
            UNROLL for (u32 i = 0; i < FRAMES; i++) tile[q * FRAMES + i] =
                add(tile[q * FRAMES + i], sums[i]);
        }
        store(rings, &step->sums, first_quad + q, frame, tile + q * FRAMES);
    }
}

/* Takes `group_frames` through some steps. A step needs the earlier frames of the one before, so a
 * launch has either one step or one group for each channel. The last tile runs on past the end of
 * the slice, and the next slice overwrites that. */
KERNEL_OF(WAVENET_THREADS)
void run_steps(GLOBAL const wavenet_step *RESTRICT steps, u32 first_step, u32 end_step,
               GLOBAL const float4 *RESTRICT weights, u32 group_frames, GLOBAL float4 *rings,
               u32 ring_quads, u32 position, u32 frames, GLOBAL const float *RESTRICT in,
               u32 in_offset, u32 in_stride, float gain_first, float gain_step, u32 gain_moving,
               float gain_end)
{
    rings += (size_t)GROUP_Y * ring_quads;
    in += (size_t)GROUP_Y * in_stride + in_offset;
    const u32 end = min((GROUP_X + 1) * group_frames, frames);
    for (u32 first = GROUP_X * group_frames; first < end; first += WAVENET_TILE_FRAMES) {
        float inputs[FRAMES];
        UNROLL for (u32 i = 0; i < FRAMES; i++)
        {
            const u32 frame = min(first + i * WAVENET_THREADS + THREAD_ID, frames - 1);
            inputs[i] = gain_at(gain_first, gain_step, gain_moving, gain_end, frame) * in[frame];
        }
        for (u32 step = first_step; step < end_step; step++) {
            for (u32 quad = 0; quad < steps[step].output_quads; quad += QUADS)
                run_tile(steps + step, weights, rings, quad, position + first + THREAD_ID, inputs);
            BARRIER();
        }
    }
}

/* The DC filter. Its mean is kept as two floats, since a frame may move it by less than one can
 * hold. The scan is of the distance from the larger one. A frame multiplies that by e^decay. */

/* Leaves in sums[t] the total of the values of threads 0 to t, each decayed by its distance. */
DEVFN void scan(SHARED_PTR float *sums, float value, float decay)
{
    BARRIER();
    sums[THREAD_ID] = value;
    for (u32 span = 1; span < WAVENET_SCAN_FRAMES; span *= 2) {
        BARRIER();
        if (THREAD_ID >= span)
            value = fma(exp(decay * (float)span), sums[THREAD_ID - span], value);
        BARRIER();
        sums[THREAD_ID] = value;
    }
    BARRIER();
}

DEVFN float result_at(GLOBAL const float4 *rings, u32 ring_quads, u32 start, u32 mask, u32 frame)
{
    return rings[(size_t)GROUP_Y * ring_quads + start + (frame & mask)].x;
}

/* What each group's frames add to the mean. The last group of a slice is left out. `means` has two
 * for each channel, which slices read and write by turns. */
KERNEL_OF(WAVENET_SCAN_FRAMES)
void sum_means(GLOBAL const float4 *RESTRICT rings, u32 ring_quads, u32 position, u32 result_start,
               u32 result_mask, GLOBAL const float2 *RESTRICT means, u32 turn,
               GLOBAL float *RESTRICT totals, u32 total_stride, float rate, float decay)
{
    SHARED float sums[WAVENET_SCAN_FRAMES];
    const u32 frame = GROUP_X * WAVENET_SCAN_FRAMES + THREAD_ID;
    const float result = result_at(rings, ring_quads, result_start, result_mask, position + frame);
    scan(sums, rate * (result - means[2 * GROUP_Y + turn].x), decay);
    if (THREAD_ID == WAVENET_SCAN_FRAMES - 1)
        totals[GROUP_Y * total_stride + GROUP_X] = sums[THREAD_ID];
}

KERNEL_OF(WAVENET_SCAN_FRAMES)
void remove_means(GLOBAL const float4 *RESTRICT rings, u32 ring_quads, u32 position,
                  u32 result_start, u32 result_mask, GLOBAL float2 *RESTRICT means, u32 turn,
                  GLOBAL const float *RESTRICT totals, u32 total_stride, float rate, float decay,
                  float offset, u32 frames, GLOBAL float *RESTRICT out, u32 out_offset,
                  u32 out_stride, float gain_first, float gain_step, u32 gain_moving,
                  float gain_end)
{
    SHARED float sums[WAVENET_SCAN_FRAMES];
    const float2 mean = means[2 * GROUP_Y + turn];
    const float group_decay = decay * WAVENET_SCAN_FRAMES;
    float earlier = 0;
    for (u32 group = THREAD_ID; group < GROUP_X; group += WAVENET_SCAN_FRAMES)
        earlier = fma(exp(group_decay * (float)(GROUP_X - 1 - group)),
                      totals[GROUP_Y * total_stride + group], earlier);
    scan(sums, earlier, 0);
    earlier = fma(exp(group_decay * (float)GROUP_X), mean.y, sums[WAVENET_SCAN_FRAMES - 1]);

    const u32 frame = GROUP_X * WAVENET_SCAN_FRAMES + THREAD_ID;
    float value = 0;
    if (frame < frames)
        value = result_at(rings, ring_quads, result_start, result_mask, position + frame) - mean.x;
    scan(sums, rate * value, decay);
    if (frame >= frames)
        return;

    const float moved =
        fma(exp(decay * (float)THREAD_ID), earlier, THREAD_ID > 0 ? sums[THREAD_ID - 1] : 0);
    value -= moved;
    out[(size_t)GROUP_Y * out_stride + out_offset + frame] =
        gain_at(gain_first, gain_step, gain_moving, gain_end, frame) * (value + offset);
    if (frame == frames - 1) {
        const float change = fma(rate, value, moved), sum = mean.x + change;
        means[2 * GROUP_Y + 1 - turn] = F2(sum, change - (sum - mean.x));
    }
}

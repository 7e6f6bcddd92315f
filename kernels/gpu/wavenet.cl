/* A WaveNet for each channel. The second axis of a grid is the channel.
 * effects/amp/amp.h has the arithmetic, and docs/internals/gpu-kernels.md the design.
 *
 * A thread sums 8 outputs of 2 frames, so 10 loads feed 64 multiply-adds. A narrower layer is
 * padded. A group is one warp and uses each weight once, so shared memory would gain nothing.
 *
 * The history holds each signal less its value in silence. So a reset only clears memory, with no
 * warm-up. */
#include "kernels/activation_layout.h"
#include "kernels/gpu/fade.h"
#include "kernels/gpu/wavenet_dc_filter.h"
#include "kernels/gpu/wavenet_layout.h"

#define FRAMES WAVENET_THREAD_FRAMES
#define QUADS WAVENET_THREAD_QUADS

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

/* At set-up, with a group for each step but the first and the last, which are never layers. A rest
 * is an activation's value in silence. The device computes it, so that silence cancels exactly. */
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
    UNROLL
    for (u32 i = 0; i < FRAMES; i++)
        values[i] = rings[ring_at(ring, quad, frame + i * WAVENET_THREADS)];
}

DEVFN void store(GLOBAL float4 *rings, GLOBAL const wavenet_ring *ring, u32 quad, u32 frame,
                 const float4 *values)
{
    UNROLL
    for (u32 i = 0; i < FRAMES; i++)
        rings[ring_at(ring, quad, frame + i * WAVENET_THREADS)] = values[i];
}

/* All threads read the same matrix, which the cache broadcasts. */
DEVFN void add_product(float4 *sums, GLOBAL const float4 *matrix, const float4 *values)
{
    const float4 x = matrix[0], y = matrix[1], z = matrix[2], w = matrix[3];
    UNROLL
    for (u32 i = 0; i < FRAMES; i++) {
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
        UNROLL
        for (u32 i = 0; i < FRAMES; i++)
            values[i] = coming[i];
        if (++quad == step->input_quads) {
            quad = 0;
            frame += step->dilation;
        }
        if (term + 1 < terms)
            load(coming, rings, &step->from, quad, frame);
        UNROLL
        for (u32 q = 0; q < QUADS; q++)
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
        UNROLL
        for (u32 q = 0; q < QUADS; q++)
            add_product(sums, matrix + 4 * q, tile + q * FRAMES);
        store(rings, &step->next, quad, frame, sums);
    }
}

DEVFN void run_tile(GLOBAL const wavenet_step *step, GLOBAL const float4 *weights,
                    GLOBAL float4 *rings, u32 first_quad, u32 frame, const float *inputs)
{
    float4 tile[QUADS * FRAMES];
    UNROLL
    for (u32 i = 0; i < QUADS * FRAMES; i++)
        tile[i] = add_scaled(F4(0, 0, 0, 0),
                             weights[row_at(step, WAVENET_INPUT_WEIGHTS, first_quad + i / FRAMES)],
                             inputs[i % FRAMES]);
    if (step->taps > 0)
        convolve(tile, step, weights, rings, first_quad, frame);
    if (step->is_layer) {
        UNROLL
        for (u32 i = 0; i < QUADS * FRAMES; i++) {
            const u32 quad = first_quad + i / FRAMES;
            const float4 sum = add(tile[i], weights[row_at(step, WAVENET_BIASES, quad)]);
            tile[i] = subtract(activate(step, sum), weights[row_at(step, WAVENET_RESTS, quad)]);
        }
    }
    if (step->has_next)
        mix_tile(tile, step, weights, rings, first_quad, frame);

    UNROLL
    for (u32 q = 0; q < QUADS; q++) {
        if (first_quad + q >= step->output_quads)
            continue;
        if (step->adds_to_sums) {
            float4 sums[FRAMES];
            load(sums, rings, &step->sums, first_quad + q, frame);
            UNROLL
            for (u32 i = 0; i < FRAMES; i++)
                tile[q * FRAMES + i] = add(tile[q * FRAMES + i], sums[i]);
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
        UNROLL
        for (u32 i = 0; i < FRAMES; i++) {
            const u32 frame = min(first + i * WAVENET_THREADS + THREAD_ID, frames - 1);
            inputs[i] = ramp_at(gain_first, gain_step, gain_moving, gain_end, frame) * in[frame];
        }
        for (u32 step = first_step; step < end_step; step++) {
            for (u32 quad = 0; quad < steps[step].output_quads; quad += QUADS)
                run_tile(steps + step, weights, rings, quad, position + first + THREAD_ID, inputs);
            BARRIER();
        }
    }
}

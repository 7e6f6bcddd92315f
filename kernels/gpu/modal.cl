/* Banks of modes, one for each pair of channels, in two launches. "ring_few" or "ring_many" keeps
 * modes in registers and leaves each group's sum for every frame; "gather" adds the groups up in a
 * fixed order. GROUP_Y is the pair.
 *
 * The first launch reads the pre-delay's ring and the second refills it. Before them,
 * "retune_modes" may change the decay or the points. */
#include "kernels/gpu/modal_layout.h"
#include "kernels/gpu/modal_retune.h"
#include "kernels/gpu/pair_io.h"

/* The threads leave their sums for a stride of frames in shared memory, one row for each frame and
 * side. Then each warp adds up a slice of every row; the odd pitch keeps its lanes on different
 * banks. */
enum {
    STRIDE_FRAMES = WARP_THREADS / 2,
    ROWS = 2 * STRIDE_FRAMES,
    PITCH = MODAL_RING_THREADS + 1,
    SLICES = MODAL_RING_THREADS / ROWS,
};

/* In "gather", FRAME_THREADS threads share a frame, and each loads FETCH_GROUPS sums together. */
enum { FRAME_THREADS = GROUP_THREADS / MODAL_GATHER_FRAMES, FETCH_GROUPS = 16 };

typedef struct mode {
    float2 z, pole, drift;
    float drive, left, right;
} mode;

/* What drives the modes. */
typedef struct excitation {
    pair_input input;
    u32 delay, old_delay;
    fade_share delay_share;
    fade_gain gain;
} excitation;

/* Through a pointer, because Mesa 25.0 miscompiles an array that is filled with returned structs.
 */
DEVFN void load_mode(mode *out, GLOBAL const modal_tile *tile, GLOBAL const modal_state *state,
                     u32 lane)
{
    out->z = F2(state->re[lane], state->im[lane]);
    out->pole = F2(tile->pole_re[lane], tile->pole_im[lane]);
    out->drift = F2(tile->drift_re[lane], tile->drift_im[lane]);
    out->drive = tile->drive[lane];
    out->left = tile->left[lane];
    out->right = tile->right[lane];
}

/* pole * z + force. The small terms go first, so that a slow mode is rounded once at its full size.
 */
DEVFN float2 rotate_mode(float2 z, float2 pole, float force)
{
#if defined(WFX_NO_FMA) /* then only a product with -1, 0 or 1 is exact */
    const float whole = rint(pole.x), rest = pole.x - whole;
    return F2(whole * z.x + (rest * z.x + (force - pole.y * z.y)),
              whole * z.y + (rest * z.y + pole.y * z.x));
#else
    return F2(fma(pole.x, z.x, fma(-pole.y, z.y, force)), fma(pole.x, z.y, pole.y * z.x));
#endif
}

/* Advances a thread's modes by one frame, and returns their sum. */
DEVFN float2 step_modes(mode *modes, u32 count, float2 input)
{
    float2 sum = F2(0.0f, 0.0f);
    UNROLL
    for (u32 i = 0; i < MODAL_MANY; i++) {
        if (i < count) {
            const mode m = modes[i];
            const float2 z = rotate_mode(m.z, m.pole, fma(m.drive, input.y, input.x));
            modes[i].z = z;
            sum = F2(fma(m.left, z.x, sum.x), fma(m.right, z.x, sum.y));
        }
    }
    return sum;
}

/* Takes one mode through a stride while the points fade, and adds it to the thread's column. One at
 * a time, the fade needs few more registers. */
DEVFN void step_faded(mode *own, GLOBAL const modal_glide *glide, SHARED_PTR float *column,
                      SHARED_PTR const float2 *forces, u32 frames, fade_share share, u32 is_first)
{
    const u32 lane = THREAD_ID % MODAL_TILE_MODES;
    const float2 drive_gap = F2(glide->left_drive_gap[lane], glide->right_drive_gap[lane]);
    const float2 gap = F2(glide->left_gap[lane], glide->right_gap[lane]);
    for (u32 i = 0; i < frames; i++) {
        const float old = share_at(share, i);
        const float2 input = forces[i];
        const float force = fma(own->drive, input.y, input.x) +
                            old * (drive_gap.x * input.x + drive_gap.y * input.y);
        own->z = rotate_mode(own->z, own->pole, force);
        SHARED_PTR float *left = column + 2 * i * PITCH;
        left[0] = (is_first ? 0 : left[0]) + (own->left + old * gap.x) * own->z.x;
        left[PITCH] = (is_first ? 0 : left[PITCH]) + (own->right + old * gap.y) * own->z.x;
    }
}

DEVFN void cancel_drift(mode *modes, u32 count)
{
    UNROLL
    for (u32 i = 0; i < MODAL_MANY; i++) {
        if (i < count) {
            const mode m = modes[i];
            modes[i].z = F2(m.z.x + fma(m.drift.x, m.z.x, -m.drift.y * m.z.y),
                            m.z.y + fma(m.drift.x, m.z.y, m.drift.y * m.z.x));
        }
    }
}

/* Writes the totals of the first `count` rows. */
DEVFN void add_rows(GLOBAL float *totals, SHARED_PTR float *rows, u32 count)
{
    const u32 row = THREAD_ID % ROWS;
    SHARED_PTR float *slice = rows + row * PITCH + THREAD_ID / ROWS * ROWS;
    BARRIER();
    if (row < count) {
        float sum = 0;
        UNROLL
        for (u32 i = 0; i < ROWS; i++)
            sum += slice[i];
        slice[0] = sum;
    }
    BARRIER();
    if (THREAD_ID < count) {
        float sum = 0;
        UNROLL
        for (u32 i = 0; i < SLICES; i++)
            sum += slice[i * ROWS];
        totals[row] = sum;
    }
}

DEVFN void ring(GLOBAL float *sums, u32 groups, u32 frames, excitation source,
                GLOBAL const modal_tile *tiles, GLOBAL modal_state *states,
                GLOBAL const modal_glide *glides, u32 fades, u32 phase, u32 count,
                SHARED_PTR float *rows, SHARED_PTR float2 *forces)
{
    const u32 group_tiles = MODAL_RING_THREADS / MODAL_TILE_MODES;
    const size_t group = (size_t)GROUP_Y * groups + GROUP_X;
    const size_t tile = group * count * group_tiles + THREAD_ID / MODAL_TILE_MODES;
    const u32 lane = THREAD_ID % MODAL_TILE_MODES;
    mode modes[MODAL_MANY];
    UNROLL
    for (u32 i = 0; i < MODAL_MANY; i++)
        if (i < count)
            load_mode(&modes[i], tiles + tile + i * group_tiles, states + tile + i * group_tiles,
                      lane);

    /* Runs end at whole multiples of MODAL_RUN_FRAMES in the stream. */
    for (u32 start = 0; start < frames;) {
        const u32 run_frames = min(frames - start, (u32)MODAL_RUN_FRAMES - phase);
        const u32 frame = start + THREAD_ID;
        if (THREAD_ID < run_frames) {
            const float2 sides = predelayed_frame(source.input, frame, source.delay,
                                                  source.old_delay, source.delay_share);
            const float gain = gain_at(source.gain, frame);
            forces[THREAD_ID] = F2(gain * sides.x, gain * sides.y);
        }

        for (u32 done = 0; done < run_frames; done += STRIDE_FRAMES) {
            const u32 stride_frames = min(run_frames - done, (u32)STRIDE_FRAMES);
            BARRIER();
            if (fades) {
                const fade_share share = {share_at(source.gain.share, start + done),
                                          source.gain.share.step};
                UNROLL
                for (u32 i = 0; i < MODAL_MANY; i++)
                    if (i < count)
                        step_faded(&modes[i], glides + tile + i * group_tiles, rows + THREAD_ID,
                                   forces + done, stride_frames, share, i == 0);
            } else {
                for (u32 i = 0; i < stride_frames; i++) {
                    const float2 sum = step_modes(modes, count, forces[done + i]);
                    rows[2 * i * PITCH + THREAD_ID] = sum.x;
                    rows[(2 * i + 1) * PITCH + THREAD_ID] = sum.y;
                }
            }
            add_rows(sums + 2 * (group * frames + start + done), rows, 2 * stride_frames);
        }
        start += run_frames;
        phase = (phase + run_frames) % MODAL_RUN_FRAMES;
        if (phase == 0)
            cancel_drift(modes, count);
    }

    UNROLL
    for (u32 i = 0; i < MODAL_MANY; i++) {
        if (i < count) {
            states[tile + i * group_tiles].re[lane] = modes[i].z.x;
            states[tile + i * group_tiles].im[lane] = modes[i].z.y;
        }
    }
}

/* A grid of (groups, pairs), with MODAL_RING_THREADS threads of `count` modes each. */
#define RING_KERNEL(name, count)                                                                \
    KERNEL_OF(MODAL_RING_THREADS)                                                               \
    void name(GLOBAL float *RESTRICT sums, u32 groups, u32 frames,                              \
              GLOBAL const float *RESTRICT in, u32 in_offset, u32 in_stride,                    \
              GLOBAL const channel_pair *RESTRICT pairs, GLOBAL float2 *RESTRICT past,          \
              u32 past_frames, u32 next, GLOBAL const modal_tile *RESTRICT tiles,               \
              GLOBAL modal_state *RESTRICT states, u32 phase, GLOBAL const modal_glide *glides, \
              u32 fades, u32 delay, u32 old_delay, float first_delay_share, float delay_step,   \
              float first_share, float share_step, float gain_end, float gain_gap)              \
    {                                                                                           \
        SHARED float rows[ROWS * PITCH];                                                        \
        SHARED float2 forces[MODAL_RUN_FRAMES];                                                 \
        const excitation source = {                                                             \
            input_of(in, in_offset, in_stride, pairs + GROUP_Y, past, past_frames, next),       \
            delay,                                                                              \
            old_delay,                                                                          \
            {first_delay_share, delay_step},                                                    \
            {gain_end, gain_gap, {first_share, share_step}}};                                   \
        ring(sums, groups, frames, source, tiles, states, glides, fades, phase, count, rows,    \
             forces);                                                                           \
    }

RING_KERNEL(ring_few, 1)
RING_KERNEL(ring_many, MODAL_MANY)

DEVFN float2 add_frames(float2 a, float2 b)
{
    return F2(a.x + b.x, a.y + b.y);
}

/* This thread's share of the groups' sums for one frame, which lie `frames` apart. Waiting for them
 * is nearly all that "gather" does, so it asks for many at once. */
DEVFN float2 add_groups(GLOBAL const float2 *sums, u32 groups, u32 frames)
{
    float2 sum = F2(0.0f, 0.0f);
    for (u32 first = THREAD_ID / MODAL_GATHER_FRAMES; first < groups;
         first += FETCH_GROUPS * FRAME_THREADS) {
        float2 terms[FETCH_GROUPS];
        UNROLL
        for (u32 i = 0; i < FETCH_GROUPS; i++) {
            const u32 group = first + i * FRAME_THREADS;
            terms[i] = group < groups ? sums[(size_t)group * frames] : F2(0.0f, 0.0f);
        }
        UNROLL
        for (u32 i = 0; i < FETCH_GROUPS; i++)
            sum = add_frames(sum, terms[i]);
    }
    return sum;
}

/* Adds the sums of the first `threads` into those of the first `kept`. The whole group calls it.
 * The kept threads' own places are not read, so another fold may follow without a barrier. */
DEVFN float2 fold(float2 sum, SHARED_PTR float2 *parts, u32 threads, u32 kept)
{
    if (THREAD_ID < threads)
        parts[THREAD_ID] = sum;
    BARRIER();
    if (THREAD_ID < kept) {
        UNROLL
        for (u32 i = kept; i < threads; i += kept)
            sum = add_frames(sum, parts[THREAD_ID + i]);
    }
    return sum;
}

/* A grid of (ceil(frames / MODAL_GATHER_FRAMES), pairs), with GROUP_THREADS threads. */
KERNEL_OF(GROUP_THREADS)
void gather(GLOBAL const float2 *RESTRICT sums, u32 groups, u32 frames, GLOBAL const float *in,
            u32 in_offset, u32 in_stride, GLOBAL const channel_pair *RESTRICT pairs,
            GLOBAL float2 *RESTRICT past, u32 past_frames, u32 next, GLOBAL float *out,
            u32 out_offset, u32 out_stride, float first_share, float share_step, float left_end,
            float left_gap, float right_to_left_end, float right_to_left_gap,
            float left_to_right_end, float left_to_right_gap, float right_end, float right_gap)
{
    SHARED float2 parts[GROUP_THREADS];
    const u32 frame = GROUP_X * MODAL_GATHER_FRAMES + THREAD_ID % MODAL_GATHER_FRAMES;
    float2 sum = F2(0.0f, 0.0f);
    if (frame < frames)
        sum = add_groups(sums + (size_t)GROUP_Y * groups * frames + frame, groups, frames);
    sum = fold(sum, parts, GROUP_THREADS, WARP_THREADS);
    sum = fold(sum, parts, WARP_THREADS, MODAL_GATHER_FRAMES);
    if (THREAD_ID >= MODAL_GATHER_FRAMES || frame >= frames)
        return;

    GLOBAL const channel_pair *pair = pairs + GROUP_Y;
    const float old = first_share - (float)frame * share_step;
    GLOBAL float *first = out + out_offset + frame;
    first[(size_t)pair->outputs[0] * out_stride] =
        (left_end + old * left_gap) * sum.x + (right_to_left_end + old * right_to_left_gap) * sum.y;
    if (pair->output_count == 2)
        first[(size_t)pair->outputs[1] * out_stride] =
            (left_to_right_end + old * left_to_right_gap) * sum.x +
            (right_end + old * right_gap) * sum.y;
    silence_channels(first, out_stride, pair->silenced);

    if (frames - frame <= past_frames)
        keep_frame(input_of(in, in_offset, in_stride, pair, past, past_frames, next), frame);
}

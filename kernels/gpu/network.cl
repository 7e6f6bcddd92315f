/* The reverb's feedback delay network; GROUP_Y is the pair of channels.
 *
 * Signals lie in rings of a power of two of frames, addressed by the frame's absolute number. Only
 * `circulate` has feedback. The other kernels here take one frame per thread. */
#include "kernels/gpu/network_retune.h"
#include "kernels/gpu/pair_io.h"
#include "kernels/network_layout.h"

/* One pair's rings of mask + 1 frames. */
typedef struct rings {
    GLOBAL float *samples;
    u32 mask;
} rings;

DEVFN rings own_rings(GLOBAL float *samples, u32 count, u32 ring_frames)
{
    const rings own = {samples + (size_t)GROUP_Y * count * ring_frames, ring_frames - 1};
    return own;
}

DEVFN GLOBAL float *at(rings own, u32 ring, u32 frame)
{
    return own.samples + (ring * (own.mask + 1) + (frame & own.mask));
}

/* One round of the Hadamard transform, between values whose indices differ in `bit`. */
DEVFN void butterflies(float *values, u32 count, u32 bit)
{
    UNROLL
    for (u32 i = 0; i < count; i++) {
        if (i & bit) {
            const float a = values[i - bit], b = values[i];
            values[i - bit] = a + b;
            values[i] = a - b;
        }
    }
}

/* Applies the pre-delay. Its ring holds the delay and the slice; with no pre-delay it has one
 * frame, and is unused. */
KERNEL_OF(NETWORK_THREADS)
void store_input(GLOBAL const network_table *RESTRICT tables, GLOBAL float *inputs, u32 ring_frames,
                 u32 first_frame, u32 frames, GLOBAL const float *in, u32 offset, u32 stride,
                 GLOBAL float2 *past, u32 past_frames, u32 next, u32 delay, u32 old_delay,
                 float first_share, float share_step)
{
    const u32 frame = GROUP_X * NETWORK_THREADS + THREAD_ID;
    if (frame >= frames)
        return;
    const pair_input input =
        input_of(in, offset, stride, &tables[GROUP_Y].channels, past, past_frames, next);
    const fade_share share = {first_share, share_step};
    const float2 sides = predelayed_frame(input, frame, delay, old_delay, share);
    const rings to = own_rings(inputs, NETWORK_SIDES, ring_frames);
    *at(to, 0, first_frame + frame) = sides.x;
    *at(to, 1, first_frame + frame) = sides.y;
    if (past_frames > 1)
        keep_frame(input, frame);
}

/* Any stage but the last. */
KERNEL_OF(NETWORK_THREADS)
void diffuse(GLOBAL const network_table *RESTRICT tables, GLOBAL float *inputs,
             GLOBAL float *diffused, u32 ring_frames, u32 first_frame, u32 frames, u32 stage)
{
    const u32 frame = GROUP_X * NETWORK_THREADS + THREAD_ID;
    if (frame >= frames)
        return;
    const rings sides = own_rings(inputs, NETWORK_SIDES, ring_frames);
    const rings stages = own_rings(diffused, DIFFUSER_RINGS, ring_frames);

    float channels[DIFFUSER_CHANNELS];
    UNROLL
    for (u32 i = 0; i < DIFFUSER_CHANNELS; i++) {
        const u32 then = first_frame + frame - tables[GROUP_Y].timing.diffuser_delays[stage][i];
        channels[i] = *(stage == 0 ? at(sides, i % 2, then)
                                   : at(stages, (stage - 1) * DIFFUSER_CHANNELS + i, then));
    }
    UNROLL
    for (u32 bit = 1; bit < DIFFUSER_CHANNELS; bit *= 2)
        butterflies(channels, DIFFUSER_CHANNELS, bit);
    UNROLL
    for (u32 i = 0; i < DIFFUSER_CHANNELS; i++)
        *at(stages, stage * DIFFUSER_CHANNELS + i, first_frame + frame) = channels[i];
}

/* A shelf's terms for one line; a state is F2(band, low). */
typedef struct shelf {
    float out_rest, out_band, coupling, drive, damping;
    float2 band_leap, low_leap;
    float out_rest_gap, out_band_gap;
} shelf;

DEVFN shelf load_shelf(GLOBAL const network_table *table, u32 index, u32 line)
{
    const shelf terms = {
        table->shelves[index][SHELF_OUT_REST][line],
        table->shelves[index][SHELF_OUT_BAND][line],
        table->shelves[index][SHELF_COUPLING][line],
        table->shelves[index][SHELF_DRIVE][line],
        table->shelves[index][SHELF_DAMPING][line],
        F2(table->leaps[index][SHELF_BAND][SHELF_BAND][line],
           table->leaps[index][SHELF_BAND][SHELF_LOW][line]),
        F2(table->leaps[index][SHELF_LOW][SHELF_BAND][line],
           table->leaps[index][SHELF_LOW][SHELF_LOW][line]),
        table->shelf_gaps[index][SHELF_OUT_REST][line],
        table->shelf_gaps[index][SHELF_OUT_BAND][line],
    };
    return terms;
}

DEVFN float shelve(shelf terms, float input, float2 *state, float old_share)
{
    const float band = state->x, low = state->y, rest = input - low;
    *state = F2(band + (terms.coupling * rest - terms.damping * band),
                low + (terms.coupling * band + terms.drive * rest));
    return low + (terms.out_band + old_share * terms.out_band_gap) * band +
           (terms.out_rest + old_share * terms.out_rest_gap) * rest;
}

/* The state after a run, from the state before it and the one that its input alone would leave. */
DEVFN float2 leap(shelf terms, float2 before, float2 own)
{
    return F2(before.x + (own.x + terms.band_leap.x * before.x + terms.band_leap.y * before.y),
              before.y + (own.y + terms.low_leap.x * before.x + terms.low_leap.y * before.y));
}

/* Filters the tile's rows in place. Each thread has a run of one line. It first finds the state
 * that its run leaves from silence; with those of the earlier runs it then knows its true state. */
DEVFN void absorb(GLOBAL const network_table *table, GLOBAL float2 *states, SHARED_PTR float *tile,
                  SHARED_PTR float2 *ends, u32 lines, u32 frames, fade_share share)
{
    const u32 line = THREAD_ID % lines, run = THREAD_ID / lines, first = run * NETWORK_RUN;
    SHARED_PTR float *row = tile + line * (NETWORK_TILE / lines + 1) + first;
    const fade_gain gain = {
        table->line_gains[line], table->line_gain_gaps[line], {share_at(share, first), share.step}};
    float values[NETWORK_RUN];
    UNROLL
    for (u32 i = 0; i < NETWORK_RUN; i++)
        values[i] = gain_at(gain, i) * row[i];

    UNROLL
    for (u32 index = 0; index < NETWORK_SHELVES; index++) {
        const shelf terms = load_shelf(table, index, line);
        SHARED_PTR float2 *own_ends = ends + index * NETWORK_THREADS;
        float2 state = states[index * lines + line], end = F2(0, 0);
        UNROLL
        for (u32 i = 0; i < NETWORK_RUN; i++)
            shelve(terms, values[i], &end, 0);
        own_ends[THREAD_ID] = end;
        BARRIER();

        for (u32 earlier = 0; earlier < run; earlier++)
            state = leap(terms, state, own_ends[earlier * lines + line]);
        UNROLL
        for (u32 i = 0; i < NETWORK_RUN; i++)
            if (first + i < frames)
                values[i] = shelve(terms, values[i], &state, share_at(gain.share, i));
        if (run == (frames - 1) / NETWORK_RUN)
            states[index * lines + line] = state;
    }
    UNROLL
    for (u32 i = 0; i < NETWORK_RUN; i++)
        row[i] = values[i];
}

/* A sine and cosine made from the half angle's tangent keep the power, whatever its error. */
DEVFN void rotate_pair(GLOBAL const network_table *table, u32 pair, u32 frame, float depth,
                       float *values)
{
    const u32 phase = table->timing.phases[pair] + frame * table->timing.phase_steps[pair];
    const float ramp = (float)(int)phase * 0x1p-31f;
    const float tangent = 4 * depth * ramp * (1 - fabs(ramp));
    const float sine = 2 * tangent / (1 + tangent * tangent), cosine = 1 - tangent * sine;
    const float a = values[0], b = values[1];
    values[0] = cosine * a - sine * b;
    values[1] = sine * a + cosine * b;
}

/* Rotates a run of neighbouring lines in one frame of the tile, adds the diffuser's channels to the
 * first run, and mixes within the run. */
DEVFN void mix_neighbours(GLOBAL const network_table *table, rings stages, SHARED_PTR float *column,
                          u32 pitch, u32 run, u32 frame, float depth, float input_gain)
{
    float values[NETWORK_RUN];
    UNROLL
    for (u32 i = 0; i < NETWORK_RUN; i++)
        values[i] = column[(run * NETWORK_RUN + i) * pitch];
    UNROLL
    for (u32 i = 0; i < NETWORK_RUN; i += 2)
        rotate_pair(table, (run * NETWORK_RUN + i) / 2, frame, depth, values + i);
    if (run == 0) {
        UNROLL
        for (u32 i = 0; i < DIFFUSER_CHANNELS; i++)
            values[i] +=
                input_gain * *at(stages, DIFFUSER_RINGS - DIFFUSER_CHANNELS + i,
                                 frame - table->timing.diffuser_delays[DIFFUSER_STAGES - 1][i]);
    }
    UNROLL
    for (u32 bit = 1; bit < NETWORK_RUN; bit *= 2)
        butterflies(values, NETWORK_RUN, bit);
    UNROLL
    for (u32 i = 0; i < NETWORK_RUN; i++)
        column[(run * NETWORK_RUN + i) * pitch] = values[i];
}

/* Finishes the transform on every `runs`-th line from `first`, and writes them to the delay lines.
 */
DEVFN void mix_across(rings delays, rings heard, SHARED_PTR const float *column, u32 pitch,
                      u32 first, u32 runs, u32 frame)
{
    float values[NETWORK_RUN];
    UNROLL
    for (u32 i = 0; i < NETWORK_RUN; i++)
        values[i] = column[(first + i * runs) * pitch];
    UNROLL
    for (u32 bit = 1; bit < NETWORK_RUN; bit *= 2)
        if (bit * runs >= NETWORK_RUN)
            butterflies(values, NETWORK_RUN, bit);
    UNROLL
    for (u32 i = 0; i < NETWORK_RUN; i++) {
        const u32 line = first + i * runs;
        *at(delays, line, frame) = values[i];
        if (line < NETWORK_SIDES)
            *at(heard, line, frame) = values[i];
    }
}

/* One group per pair. It takes all the lines through a tile of frames at a time: `step_frames`,
 * which is at most NETWORK_TILE / lines and the shortest delay. */
KERNEL_OF(NETWORK_THREADS)
void circulate(GLOBAL const network_table *RESTRICT tables, GLOBAL float *diffused,
               GLOBAL float *late, u32 ring_frames, u32 first_frame, u32 frames,
               GLOBAL float2 *states, GLOBAL float *delayed, u32 delayed_frames, u32 lines,
               u32 step_frames, float first_absorption_share, float absorption_step,
               float first_share, float share_step, float depth_end, float depth_gap,
               float input_end, float input_gap)
{
    /* Rows have an odd pitch, so that neither rows nor columns have bank conflicts. */
    SHARED float tile[NETWORK_TILE + NETWORK_MAX_LINES];
    SHARED float2 ends[NETWORK_SHELVES * NETWORK_THREADS];

    GLOBAL const network_table *table = tables + GROUP_Y;
    const rings stages = own_rings(diffused, DIFFUSER_RINGS, ring_frames);
    const rings heard = own_rings(late, NETWORK_SIDES, ring_frames);
    const rings delays = own_rings(delayed, lines, delayed_frames);
    const u32 width = NETWORK_TILE / lines, pitch = width + 1, runs = lines / NETWORK_RUN;
    const u32 column = THREAD_ID % width, run = THREAD_ID / width;
    const fade_gain depth = {depth_end, depth_gap, {first_share, share_step}};
    const fade_gain input_gain = {input_end, input_gap, {first_share, share_step}};

    for (u32 done = 0; done < frames; done += step_frames) {
        const u32 count = min(step_frames, frames - done), frame = first_frame + done + column;
        UNROLL
        for (u32 i = 0; i < NETWORK_RUN; i++) {
            const u32 line = run + i * runs;
            tile[line * pitch + column] =
                column < count ? *at(delays, line, frame - table->timing.line_delays[line]) : 0;
        }
        BARRIER();
        const fade_share share = {first_absorption_share - (float)done * absorption_step,
                                  absorption_step};
        absorb(table, states + GROUP_Y * NETWORK_SHELVES * lines, tile, ends, lines, count, share);
        BARRIER();
        if (column < count)
            mix_neighbours(table, stages, tile + column, pitch, run, frame,
                           gain_at(depth, done + column), gain_at(input_gain, done + column));
        BARRIER();
        if (column < count)
            mix_across(delays, heard, tile + column, pitch, run, runs, frame);
        BARRIER();
    }
}

/* Adds the early reflections, and sets the width. */
KERNEL_OF(NETWORK_THREADS)
void mix_output(GLOBAL const network_table *RESTRICT tables, GLOBAL float *inputs,
                GLOBAL float *late, u32 ring_frames, u32 first_frame, u32 frames, GLOBAL float *out,
                u32 offset, u32 stride, float first_share, float share_step, float early_end,
                float early_gap, float late_end, float late_gap, float own_end, float own_gap,
                float other_end, float other_gap)
{
    const u32 frame = GROUP_X * NETWORK_THREADS + THREAD_ID;
    if (frame >= frames)
        return;
    GLOBAL const network_table *table = tables + GROUP_Y;
    const rings sides = own_rings(inputs, NETWORK_SIDES, ring_frames);
    const rings heard = own_rings(late, NETWORK_SIDES, ring_frames);

    const float old = first_share - (float)frame * share_step;
    float sums[NETWORK_SIDES];
    UNROLL
    for (u32 side = 0; side < NETWORK_SIDES; side++) {
        float early = 0;
        for (u32 i = 0; i < NETWORK_REFLECTIONS; i++)
            early += table->reflection_gains[side][i] *
                     *at(sides, table->timing.reflection_sides[side][i],
                         first_frame + frame - table->timing.reflection_delays[side][i]);
        sums[side] =
            (early_end + old * early_gap) * early +
            (late_end + old * late_gap) * table->late_gain * *at(heard, side, first_frame + frame);
    }
    UNROLL
    for (u32 side = 0; side < NETWORK_SIDES; side++)
        if (side < table->channels.output_count)
            out[(size_t)table->channels.outputs[side] * stride + offset + frame] =
                (own_end + old * own_gap) * sums[side] +
                (other_end + old * other_gap) * sums[1 - side];
    silence_channels(out + offset + frame, stride, table->channels.silenced);
}

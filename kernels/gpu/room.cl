/* A room's responses from one source, as room_layout.h describes them. */
#include "kernels/gpu/dialect.h"
#include "kernels/gpu/room_layout.h"

#define PI 3.14159265f
#define GROUP_RUNS (GROUP_THREADS / ROOM_SUBBANDS)
/* The tile has a row for each frame. The padding spreads a column over the banks. */
#define TILE_PITCH (GROUP_THREADS + 2)

DEVFN float windowed_sinc(float frames)
{
    const float angle = PI * frames;
    const float window = 0.5f + 0.5f * cos(angle / (ROOM_SINC_REACH + 0.5f));
    return angle == 0 ? 1 : window * sin(angle) / angle;
}

DEVFN float band_gain(GLOBAL const room_subbands *subbands, u32 subband, room_image image)
{
    return subbands->first_gain[subband] *
           exp(-(float)(image.walls - 1) * subbands->wall_loss[subband] -
               image.extra_metres * subbands->air_loss[subband]);
}

DEVFN u32 first_image_from(GLOBAL const room_image *images, u32 low, u32 high, int frame)
{
    while (low < high) {
        const u32 middle = (low + high) / 2;
        if (images[middle].frame < frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A thread gathers one frame of one subband's trains, specular in x and scattered in y, so that the
 * order of the sum is fixed. */
KERNEL_OF(GROUP_THREADS)
void gather_images(GLOBAL float2 *RESTRICT trains, GLOBAL const room_plan *RESTRICT plan,
                   GLOBAL const room_image *RESTRICT images)
{
    const u32 cell = GROUP_X * GROUP_THREADS + THREAD_ID;
    if (cell >= plan->early_frames * ROOM_SUBBANDS)
        return;
    const int frame = (int)(cell / ROOM_SUBBANDS);
    const u32 subband = cell % ROOM_SUBBANDS, band = subband % ROOM_BANDS;
    const u32 end = plan->image_starts[subband / ROOM_BANDS + 1];

    float2 sum = F2(0, 0);
    for (u32 i = first_image_from(images, plan->image_starts[subband / ROOM_BANDS], end,
                                  frame - ROOM_SINC_REACH);
         i < end && images[i].frame <= frame + ROOM_SINC_REACH; i++) {
        const room_image image = images[i];
        const float tap = image.gain * windowed_sinc((float)(frame - image.frame) - image.fraction);
        const float gain = band_gain(&plan->subbands, subband, image);
        if (image.walls > plan->specular_walls)
            sum.y += tap * (image.signs >> band & 1 ? -gain : gain);
        else if (band + 1 < ROOM_BANDS)
            sum.x += tap * (gain - band_gain(&plan->subbands, subband + 1, image));
        else
            sum.x += tap * gain;
    }
    trains[cell] = sum;
}

/* A state-variable section, whose rounding stays small at any cut-off. */
typedef struct section {
    float slope, feedback, scale, band, low;
} section;

/* Through a pointer, because Mesa 25.0 makes NaN of this struct if it is returned. */
DEVFN void init_section(section *out, float edge, float damping)
{
    out->slope = edge;
    out->feedback = edge + damping;
    out->scale = 1 / (1 + edge * (edge + damping));
    out->band = out->low = 0;
}

DEVFN float band_pass(section *sections, float sample)
{
    UNROLL
    for (u32 i = 0; i < ROOM_SECTIONS; i++) {
        section *at = &sections[i];
        const float high = (sample - at->feedback * at->band - at->low) * at->scale;
        const float band = at->band + at->slope * high;
        const float low = at->low + at->slope * band;
        at->band = band + at->slope * high;
        at->low = low + at->slope * band;
        sample = i < ROOM_SECTIONS / 2 ? high : low;
    }
    return sample;
}

DEVFN float tail_at(GLOBAL const room_plan *plan, u32 subband, u32 frame)
{
    if (frame < plan->fade_start || frame >= plan->frames)
        return 0;
    const float age = (float)(frame - plan->fade_start);
    const float gain =
        plan->subbands.tail_gain[subband] * exp(-age * plan->subbands.tail_loss[subband]);
    u32 bits = plan->subbands.noise_key[subband] + frame;
    ROOM_SCRAMBLE(bits);
    return sqrt(fmin(age / (float)plan->fade_frames, 1.0f)) * fmax(gain, ROOM_QUIETEST) *
           ((float)(int)bits * 0x1p-31f);
}

/* Sums the bands of a tile that begins `offset` frames into each of the group's runs. */
DEVFN void store_tile(GLOBAL float *taps, GLOBAL const room_plan *plan, u32 offset,
                      SHARED_PTR const float *tile)
{
    const u32 step = THREAD_ID % ROOM_TILE_FRAMES, run = THREAD_ID / ROOM_TILE_FRAMES;
    const u32 frame = (GROUP_X * GROUP_RUNS + run) * plan->settle_frames + offset + step;
    SHARED_PTR const float *subbands = tile + step * TILE_PITCH + run * ROOM_SUBBANDS;
    for (u32 receiver = 0; receiver < ROOM_RECEIVERS && frame < plan->frames; receiver++) {
        float sum = 0;
        for (u32 band = 0; band < ROOM_BANDS; band++)
            sum += subbands[receiver * ROOM_BANDS + band];
        taps[receiver * plan->frames + frame] = sum;
    }
}

/* A thread filters one subband for a run of settle_frames. It starts a run earlier, from silence,
 * which makes the runs independent. Frames before 0 wrap to numbers past the end, so are silent. */
KERNEL_OF(GROUP_THREADS)
void filter_subbands(GLOBAL float *RESTRICT taps, GLOBAL const room_plan *RESTRICT plan,
                     GLOBAL const float2 *RESTRICT trains)
{
    SHARED float tile[ROOM_TILE_FRAMES * TILE_PITCH];
    const u32 subband = THREAD_ID % ROOM_SUBBANDS, run_frames = plan->settle_frames;
    const u32 start = (GROUP_X * GROUP_RUNS + THREAD_ID / ROOM_SUBBANDS - 1) * run_frames;

    float smoothed = 0;
    section sections[ROOM_SECTIONS];
    UNROLL
    for (u32 i = 0; i < ROOM_SECTIONS; i++)
        init_section(&sections[i],
                     i < ROOM_SECTIONS / 2 ? plan->subbands.lower_edge[subband]
                                           : plan->subbands.upper_edge[subband],
                     ROOM_DAMPING(i));

    for (u32 done = 0; done < 2 * run_frames; done += ROOM_TILE_FRAMES) {
        for (u32 step = 0; step < ROOM_TILE_FRAMES; step++) {
            const u32 frame = start + done + step;
            float scattered = tail_at(plan, subband, frame), specular = 0;
            if (frame < plan->early_frames) {
                const float2 train = trains[frame * ROOM_SUBBANDS + subband];
                const float rise = plan->subbands.smoothing[subband] * (train.x - smoothed);
                specular = smoothed + rise;
                smoothed = specular + rise;
                scattered += train.y;
            }
            tile[step * TILE_PITCH + THREAD_ID] = specular + band_pass(sections, scattered);
        }
        BARRIER();
        if (done >= run_frames)
            store_tile(taps, plan, done - run_frames, tile);
        BARRIER();
    }
}

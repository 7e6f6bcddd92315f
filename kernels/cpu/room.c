#include "kernels/cpu/room.h"

#include <math.h>
#include <stdbool.h>

#include "kernels/cpu/vector.h"

/* The tail's gain is computed afresh for each block, before rounding can gather in it. */
enum { BLOCK_FRAMES = 64, VECTORS = ROOM_SUBBANDS / LANES };

/* A state-variable section, whose rounding stays small at any cut-off. */
typedef struct section {
    vec slope, feedback, scale, band, low;
} section;

/* LANES subbands. */
typedef struct filter_bank {
    section sections[ROOM_SECTIONS];
    vec smoothing, smoothed;
    vec tail_gain, tail_fall;
    unsigned_vec noise_key;
} filter_bank;

static void add_image(wfx_room_trains *trains, const room_plan *plan, size_t first_subband,
                      const room_image *image)
{
    const room_subbands *subbands = &plan->subbands;
    const bool is_specular = image->walls <= plan->specular_walls;
    float gains[ROOM_BANDS + 1] = {0};
    for (size_t band = 0, subband = first_subband; band < ROOM_BANDS; band++, subband++)
        gains[band] = image->gain * subbands->first_gain[subband] *
                      expf(-(float)(image->walls - 1) * subbands->wall_loss[subband] -
                           image->extra_metres * subbands->air_loss[subband]);
    for (size_t band = 0; band < ROOM_BANDS; band++)
        if (is_specular)
            gains[band] -= gains[band + 1];
        else if (image->signs >> band & 1)
            gains[band] = -gains[band];

    for (int step = -ROOM_SINC_REACH; step <= ROOM_SINC_REACH; step++) {
        const int frame = image->frame + step;
        if (frame < 0 || frame >= (int)plan->early_frames)
            continue;
        const float angle = (float)M_PI * ((float)step - image->fraction);
        const float root_window = cosf(angle / (2 * ROOM_SINC_REACH + 1));
        const float tap = angle == 0 ? 1 : root_window * root_window * sinf(angle) / angle;
        float *train = is_specular ? trains[frame].specular : trains[frame].scattered;
        for (size_t band = 0; band < ROOM_BANDS; band++)
            train[first_subband + band] += tap * gains[band];
    }
}

static void tune(filter_bank *self, const room_subbands *subbands, size_t first_subband)
{
    *self = (filter_bank){.smoothing = vec_load(subbands->smoothing + first_subband)};
    memcpy(&self->noise_key, subbands->noise_key + first_subband, sizeof self->noise_key);
    for (size_t lane = 0; lane < LANES; lane++)
        self->tail_fall[lane] = expm1f(-subbands->tail_loss[first_subband + lane]);
    for (size_t i = 0; i < ROOM_SECTIONS; i++) {
        const float *edges = i < ROOM_SECTIONS / 2 ? subbands->lower_edge : subbands->upper_edge;
        section *at = &self->sections[i];
        at->slope = vec_load(edges + first_subband);
        at->feedback = at->slope + ROOM_DAMPING(i);
        at->scale = 1 / (1 + at->slope * at->feedback);
    }
}

static void set_tail_gain(filter_bank *self, const room_subbands *subbands, size_t first_subband,
                          uint32_t age)
{
    for (size_t lane = 0, subband = first_subband; lane < LANES; lane++, subband++)
        self->tail_gain[lane] =
            fmaxf(subbands->tail_gain[subband] * expf(-(float)age * subbands->tail_loss[subband]),
                  ROOM_QUIETEST);
}

WFX_INLINE vec next_tail(filter_bank *self, uint32_t frame)
{
    unsigned_vec bits = self->noise_key + frame;
    ROOM_SCRAMBLE(bits);
    const vec noise = self->tail_gain * 0x1p-31f * __builtin_convertvector((signed_vec)bits, vec);
    self->tail_gain += self->tail_gain * self->tail_fall;
    return noise;
}

WFX_INLINE vec smooth(filter_bank *self, vec sample)
{
    const vec rise = self->smoothing * (sample - self->smoothed);
    const vec result = self->smoothed + rise;
    self->smoothed = result + rise;
    return result;
}

WFX_INLINE vec band_pass(filter_bank *self, vec sample)
{
    WFX_UNROLL
    for (size_t i = 0; i < ROOM_SECTIONS; i++) {
        section *at = &self->sections[i];
        const vec high = (sample - at->feedback * at->band - at->low) * at->scale;
        const vec half_band = at->slope * high, band = at->band + half_band;
        const vec half_low = at->slope * band, low = at->low + half_low;
        at->band = band + half_band;
        at->low = low + half_low;
        sample = i < ROOM_SECTIONS / 2 ? high : low;
    }
    return sample;
}

/* `sounds` takes a frame of every subband. */
WFX_INLINE void filter_frame(float *sounds, filter_bank *banks, const room_plan *plan,
                             const wfx_room_trains *trains, uint32_t frame)
{
    const float age = (float)frame - (float)plan->fade_start;
    const float fade = age >= (float)plan->fade_frames ? 1
                       : age > 0                       ? sqrtf(age / (float)plan->fade_frames)
                                                       : 0;
    for (size_t i = 0; i < VECTORS; i++) {
        vec scattered = fade * next_tail(&banks[i], frame), specular = {0};
        if (frame < plan->early_frames) {
            scattered += vec_load(trains[frame].scattered + i * LANES);
            specular = smooth(&banks[i], vec_load(trains[frame].specular + i * LANES));
        }
        vec_store(sounds + i * LANES, specular + band_pass(&banks[i], scattered));
    }
}

static void render(double *taps, const room_plan *plan, const room_image *images,
                   wfx_room_trains *trains)
{
    for (size_t receiver = 0; receiver < ROOM_RECEIVERS; receiver++)
        for (size_t i = plan->image_starts[receiver]; i < plan->image_starts[receiver + 1]; i++)
            add_image(trains, plan, receiver * ROOM_BANDS, &images[i]);

    filter_bank banks[VECTORS];
    for (size_t i = 0; i < VECTORS; i++)
        tune(&banks[i], &plan->subbands, i * LANES);

    for (uint32_t frame = 0; frame < plan->frames; frame++) {
        if (frame >= plan->fade_start && (frame - plan->fade_start) % BLOCK_FRAMES == 0)
            for (size_t i = 0; i < VECTORS; i++)
                set_tail_gain(&banks[i], &plan->subbands, i * LANES, frame - plan->fade_start);

        float sounds[ROOM_SUBBANDS];
        filter_frame(sounds, banks, plan, trains, frame);
        for (size_t receiver = 0; receiver < ROOM_RECEIVERS; receiver++) {
            float sum = 0;
            for (size_t band = 0; band < ROOM_BANDS; band++)
                sum += sounds[receiver * ROOM_BANDS + band];
            taps[receiver * plan->frames + frame] = sum;
        }
    }
}

const wfx_room_kernels WFX_AT_LEVEL(wfx_room) = {render};

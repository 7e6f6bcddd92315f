#include "kernels/cpu/modal.h"

#include <math.h>
#include <stdbool.h>

#include <warpfx/counts.h>

#include "kernels/cpu/complex.h"

/* Independent modes in registers, to hide the latency of a rotation. */
enum { VECTORS = 4 };

/* For example, one frame's outputs before the lanes are added up. */
typedef struct stereo_vec {
    vec left, right;
} stereo_vec;

WFX_INLINE cvec load_parts(const float *re, const float *im, size_t mode)
{
    return (cvec){vec_load(re + mode), vec_load(im + mode)};
}

/* pole * z + force. A slow mode rings for the most frames, so its small terms are added up first,
 * and it is rounded only once at its full size. */
WFX_INLINE cvec turn(cvec z, cvec pole, vec force)
{
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
    return (cvec){pole.re * z.re + (force - pole.im * z.im), pole.re * z.im + pole.im * z.re};
#else
    /* Unfused, only a product with -1, 0 or 1 is exact. Adding and removing this rounds to one. */
    const float rounder = 0x1.8p23f;
    const vec whole = pole.re + rounder - rounder;
    const vec rest = pole.re - whole;
    return (cvec){whole * z.re + (rest * z.re + (force - pole.im * z.im)),
                  whole * z.im + (rest * z.im + pole.im * z.re)};
#endif
}

/* Takes VECTORS * LANES modes of a tile, from `first` on, through a run or a part of one. */
WFX_INLINE void ring_vectors(stereo_vec *sums, const wfx_modal_frame *in, size_t frames,
                             bool ends_run, const modal_tile *tile, modal_state *state,
                             size_t first, const modal_glide *fade, bool fades, fade_share share)
{
    cvec z[VECTORS];
    WFX_UNROLL
    for (size_t i = 0; i < VECTORS; i++)
        z[i] = load_parts(state->re, state->im, first + i * LANES);

    for (size_t frame = 0; frame < frames; frame++) {
        const float old = share.first - (float)frame * share.step;
        vec left = sums[frame].left;
        vec right = sums[frame].right;
        WFX_UNROLL
        for (size_t i = 0; i < VECTORS; i++) {
            const size_t mode = first + i * LANES;
            const cvec pole = load_parts(tile->pole_re, tile->pole_im, mode);
            vec force = in[frame].left + in[frame].right * vec_load(tile->drive + mode);
            vec to_left = vec_load(tile->left + mode), to_right = vec_load(tile->right + mode);
            if (fades) {
                force += old * in[frame].left * vec_load(fade->left_drive_gap + mode);
                force += old * in[frame].right * vec_load(fade->right_drive_gap + mode);
                to_left += old * vec_load(fade->left_gap + mode);
                to_right += old * vec_load(fade->right_gap + mode);
            }
            z[i] = turn(z[i], pole, force);
            left += z[i].re * to_left;
            right += z[i].re * to_right;
        }
        sums[frame].left = left;
        sums[frame].right = right;
    }

    WFX_UNROLL
    for (size_t i = 0; i < VECTORS; i++) {
        const size_t mode = first + i * LANES;
        if (ends_run)
            z[i] = cvec_add(z[i], cvec_mul(z[i], load_parts(tile->drift_re, tile->drift_im, mode)));
        vec_store(state->re + mode, z[i].re);
        vec_store(state->im + mode, z[i].im);
    }
}

WFX_INLINE void ring_tiles(stereo_vec *sums, const wfx_modal_frame *in, size_t frames,
                           bool ends_run, const wfx_modal_bank *bank, bool fades, fade_share share)
{
    for (size_t i = 0; i < bank->tile_count; i++)
        for (size_t first = 0; first < MODAL_TILE_MODES; first += VECTORS * LANES)
            ring_vectors(sums, in, frames, ends_run, &bank->tiles[i], &bank->states[i], first,
                         fades ? &bank->glides[i] : NULL, fades, share);
}

static void ring(wfx_modal_frame *out, const wfx_modal_frame *in, size_t frames, size_t phase,
                 const wfx_modal_bank *bank, fade_share share)
{
    stereo_vec sums[MODAL_RUN_FRAMES];
    for (size_t done = 0; done < frames;) {
        const size_t count = wfx_min(frames - done, MODAL_RUN_FRAMES - phase);
        phase = (phase + count) % MODAL_RUN_FRAMES;

        memset(sums, 0, count * sizeof *sums);
        if (share.step == 0)
            ring_tiles(sums, in + done, count, phase == 0, bank, false, share);
        else
            ring_tiles(sums, in + done, count, phase == 0, bank, true, share);
        share.first -= (float)count * share.step;
        for (size_t i = 0; i < count; i++)
            out[done++] = (wfx_modal_frame){vec_sum(sums[i].left), vec_sum(sums[i].right)};
    }
}

/* exp(x) - 1, for |x| up to 0.5. */
WFX_INLINE vec small_expm1(vec x)
{
    vec sum = {0};
    WFX_UNROLL
    for (int order = 8; order > 0; order--)
        sum = x * (1.0f / (float)order) * (1 + sum);
    return sum;
}

/* For |x| up to 8. */
WFX_INLINE vec exponential(vec x)
{
    vec power = 1 + small_expm1(x * 0x1p-4f);
    WFX_UNROLL
    for (int i = 0; i < 4; i++)
        power *= power;
    return power;
}

/* Of a phase in 2^-32 turns, which is first mirrored to within a quarter turn of 0. */
WFX_INLINE vec sine(unsigned_vec phase)
{
    const signed_vec is_far = (signed_vec)(phase ^ phase << 1) >> 31;
    const signed_vec near = (signed_vec)vec_select(is_far, (vec)(0x80000000u - phase), (vec)phase);
    const vec x = __builtin_convertvector(near, vec) * (float)(M_PI * 0x1p-31), square = x * x;
    vec sum = vec_splat((float)(-1.0 / 39916800));
    sum = sum * square + 1.0f / 362880;
    sum = sum * square - 1.0f / 5040;
    sum = sum * square + 1.0f / 120;
    sum = sum * square - 1.0f / 6;
    return x + x * square * sum;
}

/* Newton's method, from a guess that halves and negates the exponent. */
WFX_INLINE vec inverse_root(vec x)
{
    vec y = (vec)(0x5f3759df - ((signed_vec)x >> 1));
    WFX_UNROLL
    for (int i = 0; i < 3; i++)
        y += y * (0.5f - 0.5f * x * y * y);
    return y;
}

/* The pole is a unit rotation plus a small step, so its rounding error can be computed. */
WFX_INLINE void change_decay(modal_tile *tile, const modal_glide *glide, size_t mode,
                             modal_decay decay)
{
    const vec band = vec_load(glide->band + mode);
    const vec outer =
        band * vec_select(band < 0, vec_splat(-decay.low_log), vec_splat(decay.high_log));
    const vec loss = small_expm1(-decay.damping * exponential(outer));
    const cvec unit = load_parts(glide->turn_re, glide->turn_im, mode);
    const cvec step = cvec_add(load_parts(glide->turn_error_re, glide->turn_error_im, mode),
                               (cvec){loss * unit.re, loss * unit.im});
    const cvec pole = cvec_add(unit, step);
    const cvec error = cvec_mul_conj(cvec_add(cvec_sub(unit, pole), step), unit);
    vec_store(tile->pole_re + mode, pole.re);
    vec_store(tile->pole_im + mode, pole.im);
    vec_store(tile->drift_re + mode, (float)MODAL_RUN_FRAMES * error.re);
    vec_store(tile->drift_im + mode, (float)MODAL_RUN_FRAMES * error.im);
}

/* How far modes move at a left and a right point, as in effects/plate/model.c. */
WFX_INLINE stereo_vec motion_at(const modal_glide *glide, size_t mode, const unsigned *phases)
{
    unsigned_vec m, n;
    memcpy(&m, glide->m + mode, sizeof m);
    memcpy(&n, glide->n + mode, sizeof n);
    const vec left = sine(m * phases[0]) * sine(n * phases[1]);
    const vec right = sine(m * phases[2]) * sine(n * phases[3]);
    const vec scale = inverse_root(left * left + right * right + MODAL_FAINT * MODAL_FAINT);
    return (stereo_vec){scale * left, scale * right};
}

WFX_INLINE void replace(float *value, float *gap, vec old_scale, vec new)
{
    vec_store(gap, old_scale * vec_load(value) - new);
    vec_store(value, new);
}

WFX_INLINE void change_points(modal_tile *tile, modal_state *state, modal_glide *glide, size_t mode,
                              const unsigned *phases)
{
    const stereo_vec driven = motion_at(glide, mode, phases);
    const stereo_vec heard = motion_at(glide, mode, phases + MODAL_COORDINATES / 2);
    const vec least = vec_splat(MODAL_LEAST_DRIVE);
    const vec drive = vec_select(driven.left * driven.left < least * least, least, driven.left);
    const vec ratio = vec_load(glide->left_drive + mode) / drive, inverse = 1 / ratio;
    const vec level = drive * vec_load(glide->level + mode);
    vec_store(glide->left_drive + mode, drive);
    vec_store(glide->left_drive_gap + mode, ratio - 1);
    replace(tile->drive + mode, glide->right_drive_gap + mode, ratio, driven.right / drive);
    replace(tile->left + mode, glide->left_gap + mode, inverse, level * heard.left);
    replace(tile->right + mode, glide->right_gap + mode, inverse, level * heard.right);
    vec_store(state->re + mode, ratio * vec_load(state->re + mode));
    vec_store(state->im + mode, ratio * vec_load(state->im + mode));
}

static void retune(const wfx_modal_bank *bank, const modal_change *change)
{
    for (size_t i = 0; i < bank->tile_count; i++) {
        for (size_t mode = 0; mode < MODAL_TILE_MODES && change->has_decay; mode += LANES)
            change_decay(&bank->tiles[i], &bank->glides[i], mode, change->decay);
        for (size_t mode = 0; mode < MODAL_TILE_MODES && change->has_points; mode += LANES)
            change_points(&bank->tiles[i], &bank->states[i], &bank->glides[i], mode,
                          change->phases);
    }
}

const wfx_modal_kernels WFX_AT_LEVEL(wfx_modal) = {ring, retune};

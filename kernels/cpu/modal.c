#include "kernels/cpu/modal.h"

#include <stdbool.h>

#include <warpfx/counts.h>

#include "kernels/cpu/complex.h"

/* Independent modes in registers, to hide the latency of a rotation. */
enum { VECTORS = 4 };

/* One frame's outputs, before the lanes are added up. */
typedef struct lane_sums {
    vec left, right;
} lane_sums;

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
WFX_INLINE void ring_vectors(lane_sums *sums, const wfx_modal_frame *in, size_t frames,
                             bool ends_run, const modal_tile *tile, modal_state *state,
                             size_t first)
{
    cvec z[VECTORS];
    WFX_UNROLL
    for (size_t i = 0; i < VECTORS; i++)
        z[i] = load_parts(state->re, state->im, first + i * LANES);

    for (size_t frame = 0; frame < frames; frame++) {
        vec left = sums[frame].left;
        vec right = sums[frame].right;
        WFX_UNROLL
        for (size_t i = 0; i < VECTORS; i++) {
            const size_t mode = first + i * LANES;
            const cvec pole = load_parts(tile->pole_re, tile->pole_im, mode);
            const vec force = in[frame].left + in[frame].right * vec_load(tile->drive + mode);
            z[i] = turn(z[i], pole, force);
            left += z[i].re * vec_load(tile->left + mode);
            right += z[i].re * vec_load(tile->right + mode);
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

WFX_INLINE float add_lanes(vec lanes)
{
    float sum = 0;
    WFX_UNROLL
    for (size_t i = 0; i < LANES; i++)
        sum += lanes[i];
    return sum;
}

static void ring(wfx_modal_frame *out, const wfx_modal_frame *in, size_t frames, size_t phase,
                 const modal_tile *tiles, modal_state *states, size_t tile_count)
{
    lane_sums sums[MODAL_RUN_FRAMES];
    for (size_t done = 0; done < frames;) {
        const size_t count = wfx_min(frames - done, MODAL_RUN_FRAMES - phase);
        phase = (phase + count) % MODAL_RUN_FRAMES;

        memset(sums, 0, count * sizeof *sums);
        for (size_t i = 0; i < tile_count; i++)
            for (size_t first = 0; first < MODAL_TILE_MODES; first += VECTORS * LANES)
                ring_vectors(sums, in + done, count, phase == 0, &tiles[i], &states[i], first);
        for (size_t i = 0; i < count; i++)
            out[done++] = (wfx_modal_frame){add_lanes(sums[i].left), add_lanes(sums[i].right)};
    }
}

const wfx_modal_kernels WFX_AT_LEVEL(wfx_modal) = {ring};

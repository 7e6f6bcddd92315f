/* The staggered convolver: tiers of growing blocks inside one part of a live effect. Each call is a
 * step of one block, and does an even share of every longer tier's work. So a GPU is visited once
 * a block, with one copy of each channel, and is equally busy every time.
 *
 * The path's `effect` is a wfx_filter, and its requests are exact. */
#ifndef WFX_EFFECTS_STAGGER_H
#define WFX_EFFECTS_STAGGER_H

#include <warpfx/counts.h>

#include "effects/convolver/convolver.h"
#include "kernels/gpu/convolver_layout.h"

extern const wfx_path wfx_stagger_gpu;
wfx_largest_buffer wfx_stagger_largest_buffer;

typedef struct wfx_stagger_tier {
    uint32_t block_frames;
    size_t first_frame, end_frame;
} wfx_stagger_tier;

/* Fills up to STAGGER_TIERS, the longest blocks first, and returns how many. A tier needs a block
 * to gather its input and another to work, so its taps start two blocks in. */
static inline size_t wfx_stagger_tiers(const wfx_filter *filter, uint32_t step_frames,
                                       wfx_stagger_tier *tiers)
{
    enum { GROWTH = 8 };
    size_t count = 0;
    size_t end_frame = filter->frames;
    for (uint32_t wish = step_frames * GROWTH * GROWTH; wish > step_frames; wish /= GROWTH) {
        const uint32_t block = (uint32_t)wfx_min(wish, FFT_POINTS);
        if (block > step_frames && end_frame >= 3 * (size_t)block) {
            tiers[count++] = (wfx_stagger_tier){block, 2 * (size_t)block, end_frame};
            end_frame = 2 * (size_t)block;
        }
    }
    tiers[count] = (wfx_stagger_tier){step_frames, 0, end_frame};
    return count + 1;
}

static inline uint32_t wfx_stagger_partitions(wfx_stagger_tier tier)
{
    return (uint32_t)wfx_divide_up(tier.end_frame - tier.first_frame, tier.block_frames);
}

/* The fewest steps after which every ring on a GPU is back at its start. */
static inline uint32_t wfx_stagger_cycle_steps(const wfx_stagger_tier *tiers, size_t count)
{
    const uint32_t step_frames = tiers[count - 1].block_frames;
    uint32_t cycle = HISTORY_FRAMES / step_frames;
    for (size_t i = 0; i < count; i++) {
        const uint32_t lap = tiers[i].block_frames / step_frames * wfx_stagger_partitions(tiers[i]);
        for (const uint32_t shorter = cycle; cycle % lap != 0;)
            cycle += shorter;
    }
    return cycle;
}

#endif

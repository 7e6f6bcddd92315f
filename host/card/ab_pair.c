#include "host/card/ab_pair.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/ramp.h>

#include "host/base/audio_ring.h"
#include "host/base/library.h"
#include "host/base/memory.h"
#include "host/card/level_match.h"
#include "host/graph/crossover.h"

/* After a change, even a long reverb has nearly reached its new level in this time. */
enum { LONGEST_BUILD_UP_SECONDS = 1 };

enum { GAIN_OF_A, GAIN_OF_B, SHARE_OF_B, LEVELS };

struct wfx_ab_pair {
    wfx_ab_options options;
    wfx_setlist *sides[2];
    uint32_t outputs; /* of a chain; the outputs of its buses follow them */
    _Atomic double aims[LEVELS];
    atomic_bool is_leaving, has_left;

    /* Audio thread only. */
    wfx_ramp levels[LEVELS];
    wfx_bus sounds[2];
    uint32_t capacity_frames;

    wfx_audio_ring tap; /* A's outputs and then B's, before their gains, for the level match */
    wfx_level_match *match;
    uint64_t seen_changes[2], seen_late_blocks[2];
    size_t seen_entries[2];
};

static wfx_processor *processor_of(const wfx_setlist *side)
{
    return wfx_setlist_processor(side, wfx_setlist_selected(side));
}

/* The effect that makes a side's bands, or NULL. */
static const wfx_placement *splitter_of(const wfx_plan *plan)
{
    for (const wfx_placement *each = plan->placements;
         each < plan->placements + plan->placement_count; each++)
        if (each->entry->effect && each->entry->effect->splits_bands)
            return each;
    return NULL;
}

/* Each side was planned as if it had the callback to itself. Switching from a crossover to any
 * other chain would bypass it. */
static wfx_status check_plans(const wfx_plan *a, const wfx_plan *b, bool sync, wfx_error *err)
{
    for (size_t side = 0; side < 2; side++) {
        const wfx_plan *own = side ? b : a, *other = side ? a : b;
        if (own->is_crossover && (!other->is_crossover || other->outputs < own->outputs))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "side %c splits the sound and side %c does not: " WFX_CROSSOVER_RISK
                            "; end both chains in the same way, or compare them with 'warpfx ab'",
                            "AB"[side], "BA"[side]);
    }
    const wfx_placement *of_a = splitter_of(a), *of_b = splitter_of(b);
    if (a->is_crossover && of_a && of_b && of_a->inputs != of_b->inputs)
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "the two sides have different bands on the same outputs: " WFX_CROSSOVER_RISK
            "; give both crossovers the same number of channels");
    if (a->all_outputs != b->all_outputs)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "an output bus has different channel counts on the two sides; make them "
                        "equal, or do not output that bus");
    if (a->callback_load + b->callback_load <= 1 || sync)
        return WFX_OK;
    return wfx_fail(
        err, WFX_ERR_CONTENT,
        "the two sides need about %.1f cores in the audio callback, which runs on one; use lighter "
        "chains, or compare them with 'warpfx ab'",
        a->callback_load + b->callback_load);
}

static wfx_status fill(wfx_ab_pair *pair, wfx_error *err)
{
    const wfx_ab_options *options = &pair->options;
    const wfx_plan *plan = wfx_processor_plan(processor_of(options->a));
    pair->sides[0] = options->a;
    pair->outputs = (uint32_t)wfx_figure_of(processor_of(options->a), WFX_FIGURE_OUTPUTS);
    pair->capacity_frames = (uint32_t)wfx_max(plan->block_frames, WFX_LEAST_CAPACITY_FRAMES);
    pair->seen_entries[0] = wfx_setlist_selected(options->a);
    /* A side that is added counts as changed, so that its level can build up before it is matched.
     */
    pair->seen_changes[1] = options->is_added ? UINT64_MAX : 0;
    for (size_t side = 0; side < 2; side++) {
        pair->aims[side] = pair->levels[side].end = 1;
        pair->sounds[side] =
            wfx_memory_bus(WFX_DOMAIN_F32, plan->all_outputs, pair->capacity_frames);
    }
    if (!pair->sounds[0].f32 || !pair->sounds[1].f32)
        return wfx_out_of_memory(err);

    const wfx_stream tapped = {options->rate_hz, 2 * pair->outputs};
    const wfx_setlist_options b = {.processors = &options->b,
                                   .count = 1,
                                   .rate_hz = options->rate_hz,
                                   .fade_frames = options->fade_frames,
                                   .sync = options->sync,
                                   .fades_in = options->is_added};
    wfx_status status = check_plans(plan, wfx_processor_plan(options->b), options->sync, err);
    if (status == WFX_OK)
        status = wfx_setlist_create(&b, &pair->sides[1], err);
    if (status == WFX_OK)
        status = wfx_audio_ring_init(&pair->tap, tapped, err);
    return status == WFX_OK ? wfx_level_match_create(tapped, &pair->match, err) : status;
}

wfx_status wfx_ab_pair_create(const wfx_ab_options *options, wfx_ab_pair **out, wfx_error *err)
{
    wfx_ab_pair *pair = *out = calloc(1, sizeof *pair);
    if (!pair)
        return wfx_out_of_memory(err);
    pair->options = *options;
    const wfx_status status = fill(pair, err);
    if (status != WFX_OK) {
        wfx_ab_pair_destroy(pair);
        *out = NULL;
    }
    return status;
}

wfx_setlist *wfx_ab_pair_b(const wfx_ab_pair *pair)
{
    return pair->sides[1];
}

/* The cross-fade is linear, not equal-power, because the sides are often nearly the same sound.
 * Buses are cross-faded but not level-matched. */
static void mix(wfx_ab_pair *pair, wfx_bus out, uint32_t frames)
{
    wfx_ramp *levels = pair->levels;
    const bool is_leaving =
        pair->is_leaving; /* read before the aims, which are written before it */
    for (size_t i = 0; i < LEVELS; i++) {
        const double aim = pair->aims[i];
        if (aim != levels[i].end)
            wfx_ramp_aim(&levels[i], aim,
                         i == SHARE_OF_B ? pair->options.fade_frames
                                         : pair->options.rate_hz * WFX_MATCH_STEP_MS / 1000);
    }
    for (size_t channel = 0; channel < out.channels; channel++) {
        const float *a = wfx_bus_f32(pair->sounds[0], channel),
                    *b = wfx_bus_f32(pair->sounds[1], channel);
        const bool is_bus = channel >= pair->outputs;
        for (uint32_t i = 0; i < frames; i++) {
            const double share = wfx_ramp_at(&levels[SHARE_OF_B], i);
            wfx_bus_f32(out, channel)[i] =
                (float)((1 - share) * (is_bus ? 1 : wfx_ramp_at(&levels[GAIN_OF_A], i)) * a[i] +
                        share * (is_bus ? 1 : wfx_ramp_at(&levels[GAIN_OF_B], i)) * b[i]);
        }
    }
    for (size_t i = 0; i < LEVELS; i++)
        wfx_ramp_advance(&levels[i], frames);
    if (is_leaving && !levels[GAIN_OF_A].frames_left && !levels[SHARE_OF_B].frames_left)
        pair->has_left = true;
}

void wfx_ab_pair_process(wfx_ab_pair *pair, wfx_bus in, wfx_bus out, uint32_t frames)
{
    for (uint32_t done = 0, count; done < frames; done += count) {
        count = (uint32_t)wfx_min(frames - done, pair->capacity_frames);
        for (size_t side = 0; side < 2; side++)
            wfx_setlist_process(pair->sides[side], wfx_bus_skip(in, done), pair->sounds[side],
                                count);
        /* If the ring is full, the rest goes unmeasured on both sides. */
        wfx_audio_ring_write(&pair->tap, wfx_bus_slice(pair->sounds[0], 0, pair->outputs),
                             pair->sounds[1], count);
        mix(pair, wfx_bus_skip(out, done), count);
    }
}

/* Keeps a side out of the level match while it is late, muted, bypassed or just changed. Otherwise
 * the other side would be turned down to a level that will not last. */
static void skip_unsettled(wfx_ab_pair *pair, size_t side, uint64_t waiting_frames)
{
    const size_t entry = wfx_setlist_selected(pair->sides[side]);
    const wfx_processor *processor = wfx_setlist_processor(pair->sides[side], entry);
    const wfx_plan *plan = wfx_processor_plan(processor);
    const uint64_t rate_hz = pair->options.rate_hz;
    const uint64_t changes = wfx_figure_of(processor, WFX_FIGURE_CHANGES);
    const uint64_t late_blocks = wfx_figure_of(processor, WFX_FIGURE_LATE_BLOCKS);
    const bool changed = entry != pair->seen_entries[side] || changes != pair->seen_changes[side] ||
                         wfx_figure_of(processor, WFX_FIGURE_WAITING);
    if (changed)
        wfx_level_match_forget(pair->match, side);
    if (changed || late_blocks != pair->seen_late_blocks[side] ||
        wfx_figure_of(processor, WFX_FIGURE_MUTED) || wfx_figure_of(processor, WFX_FIGURE_BYPASSED))
        wfx_level_match_skip(pair->match,
                             waiting_frames + plan->latency_frames + plan->block_frames +
                                 pair->options.fade_frames + rate_hz * WFX_GLIDE_MS / 1000 +
                                 wfx_min(plan->tail_frames, LONGEST_BUILD_UP_SECONDS * rate_hz));
    pair->seen_entries[side] = entry;
    pair->seen_changes[side] = changes;
    pair->seen_late_blocks[side] = late_blocks;
}

void wfx_ab_pair_measure(wfx_ab_pair *pair)
{
    /* Counted first, so that skip_unsettled() sees every late block within these frames. */
    size_t waiting_frames = wfx_audio_ring_frames(&pair->tap);
    for (size_t side = 0; side < 2; side++)
        skip_unsettled(pair, side, waiting_frames);
    while (waiting_frames > 0) {
        const wfx_ring_region sound = wfx_audio_ring_readable(&pair->tap, waiting_frames);
        wfx_level_match_add(pair->match, sound.bus, sound.frames);
        wfx_audio_ring_take(&pair->tap, sound.frames);
        waiting_frames -= sound.frames;
    }
}

double wfx_ab_pair_gain_db(const wfx_ab_pair *pair, size_t side)
{
    const double difference_db = pair ? wfx_level_match_difference_db(pair->match) : 0;
    const double excess_db = side ? difference_db : -difference_db;
    return excess_db > 0 ? -excess_db : 0;
}

bool wfx_ab_pair_is_matched(const wfx_ab_pair *pair)
{
    return pair && wfx_level_match_is_current(pair->match);
}

void wfx_ab_pair_hear(wfx_ab_pair *pair, size_t side)
{
    const uint64_t dry_a = wfx_figure_of(processor_of(pair->sides[0]), WFX_FIGURE_BYPASSED),
                   dry_b = wfx_figure_of(processor_of(pair->sides[1]), WFX_FIGURE_BYPASSED);
    pair->aims[SHARE_OF_B] = (double)(dry_a == dry_b ? side : dry_b);
    for (size_t i = 0; i < 2; i++)
        pair->aims[i] = pow(10, wfx_ab_pair_gain_db(pair, i) / 20);
}

void wfx_ab_pair_leave(wfx_ab_pair *pair)
{
    pair->aims[SHARE_OF_B] = 0;
    pair->aims[GAIN_OF_A] = 1;
    pair->is_leaving = true;
}

bool wfx_ab_pair_is_leaving(const wfx_ab_pair *pair)
{
    return pair->is_leaving;
}

bool wfx_ab_pair_has_left(const wfx_ab_pair *pair)
{
    return pair->has_left;
}

void wfx_ab_pair_destroy(wfx_ab_pair *pair)
{
    if (!pair)
        return;
    wfx_setlist_destroy(pair->sides[1]);
    wfx_level_match_destroy(pair->match);
    wfx_audio_ring_release(&pair->tap);
    wfx_memory_release(pair->sounds[0].f32);
    wfx_memory_release(pair->sounds[1].f32);
    free(pair);
}

#include "host/card/sides.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/audio_ring.h"
#include "host/base/library.h"
#include "host/base/memory.h"
#include "host/card/level_match.h"
#include "host/graph/crossover.h"

/* Even a long reverb has most of its level after this, and has lost most of an earlier one. */
enum { LONGEST_BUILD_UP_SECONDS = 1 };

/* Room for callbacks that grow, as when a JACK server changes its period. */
enum { LEAST_CAPACITY_FRAMES = 8192 };

enum { GAIN_OF_A, GAIN_OF_B, SHARE_OF_B, LEVELS };

struct wfx_sides {
    wfx_sides_options options;
    uint32_t outputs; /* the chain's, which those of its buses follow */
    _Atomic double aims[LEVELS];

    /* The audio thread's. */
    wfx_ramp levels[LEVELS];
    wfx_bus sounds[2];
    uint32_t capacity_frames;
    wfx_audio_ring
        tap; /* A's outputs and then B's, before their gains, on their way to the match */

    size_t selected;
    wfx_level_match *match;
    uint64_t seen_changes[2], seen_late_blocks[2];
};

wfx_status wfx_sides_outputs(uint32_t of_a, uint32_t of_b, uint32_t *out, wfx_error *err)
{
    *out = (uint32_t)wfx_max(of_a, of_b);
    if (of_a == of_b || of_a == 1 || of_b == 1)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "side A has %u outputs and side B has %u; end one chain with 'channels', so "
                    "that they have as many or one is mono",
                    of_a, of_b);
}

wfx_processor *wfx_sides_processor(const wfx_sides *sides, size_t side)
{
    return sides->options.processors[side];
}

static const wfx_plan *plan_of(const wfx_sides *sides, size_t side)
{
    return wfx_processor_plan(sides->options.processors[side]);
}

static uint64_t figure_of(const wfx_sides *sides, size_t side, wfx_figure figure)
{
    return sides->options.processors[side] ? wfx_figure_of(sides->options.processors[side], figure)
                                           : 0;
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
static wfx_status check_pair(const wfx_sides *sides, wfx_error *err)
{
    const wfx_plan *a = plan_of(sides, 0), *b = plan_of(sides, 1);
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
            "; give each crossover as many channels");
    if (a->all_outputs != b->all_outputs)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the buses that come out of the two sides differ in their channels; give "
                        "them as many, or leave them in");
    if (a->callback_load + b->callback_load <= 1 || sides->options.sync)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "the two sides need about %.1f cores in the callback, which has 1; use lighter "
                    "chains, or compare them with 'warpfx ab'",
                    a->callback_load + b->callback_load);
}

static wfx_status align(const wfx_sides *sides)
{
    const uint64_t a = plan_of(sides, 0)->latency_frames, b = plan_of(sides, 1)->latency_frames;
    char frames[32];
    snprintf(frames, sizeof frames, "%llu", (unsigned long long)wfx_max(a, b));
    return a == b
               ? WFX_OK
               : wfx_processor_set_option(sides->options.processors[b < a], "min-latency", frames);
}

static wfx_status join(wfx_sides *sides, wfx_error *err)
{
    const wfx_plan *plan = plan_of(sides, 0);
    sides->outputs = (uint32_t)figure_of(sides, 0, WFX_FIGURE_OUTPUTS);
    sides->capacity_frames = (uint32_t)wfx_max(plan->block_frames, LEAST_CAPACITY_FRAMES);
    for (size_t side = 0; side < 2; side++) {
        sides->aims[side] = sides->levels[side].end = 1;
        sides->sounds[side] =
            wfx_memory_bus(WFX_DOMAIN_F32, plan->all_outputs, sides->capacity_frames);
    }
    const wfx_stream both = {sides->options.rate_hz, 2 * sides->outputs};
    wfx_status status = sides->sounds[0].f32 && sides->sounds[1].f32 ? check_pair(sides, err)
                                                                     : wfx_out_of_memory(err);
    if (status == WFX_OK)
        status = wfx_checked(align(sides), err);
    if (status == WFX_OK)
        status = wfx_audio_ring_init(&sides->tap, both, err);
    return status == WFX_OK ? wfx_level_match_create(both, &sides->match, err) : status;
}

wfx_status wfx_sides_create(const wfx_sides_options *options, wfx_sides **out, wfx_error *err)
{
    wfx_sides *sides = *out = calloc(1, sizeof *sides);
    if (!sides)
        return wfx_out_of_memory(err);
    sides->options = *options;
    const wfx_status status = options->processors[1] ? join(sides, err) : WFX_OK;
    if (status != WFX_OK) {
        wfx_sides_destroy(sides);
        *out = NULL;
    }
    return status;
}

/* What does not fit goes unmeasured, on both sides alike. */
static void tap_sides(wfx_sides *sides, uint32_t frames)
{
    for (size_t done = 0; done < frames;) {
        const wfx_ring_region room = wfx_audio_ring_writable(&sides->tap, frames - done);
        if (room.frames == 0)
            return;
        for (size_t channel = 0; channel < room.bus.channels; channel++)
            memcpy(wfx_bus_f32(room.bus, channel),
                   wfx_bus_f32(sides->sounds[channel / sides->outputs], channel % sides->outputs) +
                       done,
                   room.frames * sizeof(float));
        wfx_audio_ring_put(&sides->tap, room.frames);
        done += room.frames;
    }
}

/* The shares add up to 1, and not their squares, since the sides are often nearly the same. A bus
 * that comes out keeps its own level. */
static void mix_sides(wfx_sides *sides, wfx_bus out, uint32_t frames)
{
    wfx_ramp *levels = sides->levels;
    for (size_t i = 0; i < LEVELS; i++) {
        const double aim = sides->aims[i];
        if (aim != levels[i].end)
            wfx_ramp_aim(&levels[i], aim,
                         i == SHARE_OF_B ? sides->options.fade_frames
                                         : sides->options.rate_hz * WFX_MATCH_STEP_MS / 1000);
    }
    for (size_t channel = 0; channel < out.channels; channel++) {
        const float *a = wfx_bus_f32(sides->sounds[0], channel),
                    *b = wfx_bus_f32(sides->sounds[1], channel);
        const bool is_bus = channel >= sides->outputs;
        for (uint32_t i = 0; i < frames; i++) {
            const double share = wfx_ramp_at(&levels[SHARE_OF_B], i);
            wfx_bus_f32(out, channel)[i] =
                (float)((1 - share) * (is_bus ? 1 : wfx_ramp_at(&levels[GAIN_OF_A], i)) * a[i] +
                        share * (is_bus ? 1 : wfx_ramp_at(&levels[GAIN_OF_B], i)) * b[i]);
        }
    }
    for (size_t i = 0; i < LEVELS; i++)
        wfx_ramp_advance(&levels[i], frames);
}

void wfx_sides_process(wfx_sides *sides, wfx_bus in, wfx_bus out, uint32_t frames)
{
    wfx_processor *const *processors = sides->options.processors;
    if (!processors[1])
        wfx_processor_process_bus(processors[0], in, out, frames);
    for (uint32_t done = 0, count; processors[1] && done < frames; done += count) {
        count = (uint32_t)wfx_min(frames - done, sides->capacity_frames);
        for (size_t side = 0; side < 2; side++)
            wfx_processor_process_bus(processors[side], wfx_bus_skip(in, done), sides->sounds[side],
                                      count);
        tap_sides(sides, count);
        mix_sides(sides, wfx_bus_skip(out, done), count);
    }
}

static double gain_db(const wfx_sides *sides, size_t side)
{
    const double difference_db = sides->match ? wfx_level_match_difference_db(sides->match) : 0;
    const double excess_db = side ? difference_db : -difference_db;
    return excess_db > 0 ? -excess_db : 0;
}

/* A side that is bypassed alone is the one to hear. */
static void aim_levels(wfx_sides *sides)
{
    const uint64_t dry_a = figure_of(sides, 0, WFX_FIGURE_BYPASSED),
                   dry_b = figure_of(sides, 1, WFX_FIGURE_BYPASSED);
    sides->aims[SHARE_OF_B] = (double)(dry_a == dry_b ? sides->selected : dry_b);
    for (size_t side = 0; side < 2; side++)
        sides->aims[side] = pow(10, gain_db(sides, side) / 20);
}

void wfx_sides_select(wfx_sides *sides, size_t side)
{
    sides->selected = side;
    aim_levels(sides);
}

/* The dry sound comes through a side that is not turned down, so that no gain has to move with it.
 * Of two sides, both are crossovers or neither is. */
wfx_status wfx_sides_bypass(wfx_sides *sides, bool bypass, wfx_error *err)
{
    const size_t dry_side =
        gain_db(sides, sides->selected) < 0 ? !sides->selected : sides->selected;
    wfx_status status = WFX_OK;
    for (size_t side = 0; side < 2 && sides->options.processors[side] && status == WFX_OK; side++)
        status = wfx_processor_set_option(sides->options.processors[side], "bypass",
                                          bypass && side == dry_side ? "on" : "off");
    aim_levels(sides);
    return wfx_checked(status, err);
}

/* A side that is late, muted or bypassed does not sound as it will, and the other must not be
 * turned down to it. Nor does one that has just changed. */
static void skip_unsettled(wfx_sides *sides, size_t side, uint64_t waiting_frames)
{
    const wfx_plan *plan = plan_of(sides, side);
    const uint64_t rate_hz = sides->options.rate_hz;
    const uint64_t changes = figure_of(sides, side, WFX_FIGURE_CHANGES);
    const uint64_t late_blocks = figure_of(sides, side, WFX_FIGURE_LATE_BLOCKS);
    const bool changed =
        changes != sides->seen_changes[side] || figure_of(sides, side, WFX_FIGURE_WAITING);
    if (changed)
        wfx_level_match_forget(sides->match, side);
    if (changed || late_blocks != sides->seen_late_blocks[side] ||
        figure_of(sides, side, WFX_FIGURE_MUTED) || figure_of(sides, side, WFX_FIGURE_BYPASSED))
        wfx_level_match_skip(sides->match,
                             waiting_frames + plan->latency_frames + plan->block_frames +
                                 sides->options.fade_frames + rate_hz * WFX_GLIDE_MS / 1000 +
                                 wfx_min(plan->tail_frames, LONGEST_BUILD_UP_SECONDS * rate_hz));
    sides->seen_changes[side] = changes;
    sides->seen_late_blocks[side] = late_blocks;
}

void wfx_sides_poll(wfx_sides *sides)
{
    wfx_processor_poll(sides->options.processors[0]);
    if (!sides->options.processors[1])
        return;
    wfx_processor_poll(sides->options.processors[1]);
    align(sides);

    /* Counted first, so that every miss within these frames is known below. */
    size_t waiting_frames = sides->tap.put_frames - sides->tap.taken_frames;
    for (size_t side = 0; side < 2; side++)
        skip_unsettled(sides, side, waiting_frames);
    while (waiting_frames > 0) {
        const wfx_ring_region sound = wfx_audio_ring_readable(&sides->tap, waiting_frames);
        wfx_level_match_add(sides->match, sound.bus, sound.frames);
        wfx_audio_ring_take(&sides->tap, sound.frames);
        waiting_frames -= sound.frames;
    }
    aim_levels(sides);
}

/* Both sides hear the same input, and count its faults. */
wfx_sides_status wfx_sides_status_of(const wfx_sides *sides)
{
    const uint64_t late[] = {figure_of(sides, 0, WFX_FIGURE_LATE_BLOCKS),
                             figure_of(sides, 1, WFX_FIGURE_LATE_BLOCKS)};
    return (wfx_sides_status){.late_blocks = late[0] + late[1],
                              .not_finite = wfx_max(figure_of(sides, 0, WFX_FIGURE_NOT_FINITE),
                                                    figure_of(sides, 1, WFX_FIGURE_NOT_FINITE)),
                              .bypassed = figure_of(sides, 0, WFX_FIGURE_BYPASSED) ||
                                          figure_of(sides, 1, WFX_FIGURE_BYPASSED),
                              .heard = sides->selected,
                              .matched = sides->match && wfx_level_match_is_current(sides->match),
                              .gains_db = {gain_db(sides, 0), gain_db(sides, 1)},
                              .late_blocks_of = {late[0], late[1]}};
}

void wfx_sides_destroy(wfx_sides *sides)
{
    if (!sides)
        return;
    wfx_level_match_destroy(sides->match);
    wfx_audio_ring_release(&sides->tap);
    wfx_memory_release(sides->sounds[0].f32);
    wfx_memory_release(sides->sounds[1].f32);
    free(sides);
}

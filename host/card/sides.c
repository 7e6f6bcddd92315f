#include "host/card/sides.h"

#include <math.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/audio_ring.h"
#include "host/base/clock.h"
#include "host/base/library.h"
#include "host/base/memory.h"
#include "host/card/level_match.h"
#include "host/graph/crossover.h"

/* Even a long reverb has most of its level after this, and has lost most of an earlier one. */
enum { LONGEST_BUILD_UP_SECONDS = 1 };

enum { GAIN_OF_A, GAIN_OF_B, SHARE_OF_B, LEVELS };

/* How long a side that is leaving may take to fade, beyond its time, when another needs its place.
 */
#define LEAVING_TIMEOUT_SECONDS 0.2

/* Side B, and all that it takes to hear it beside A. */
typedef struct pair {
    wfx_processor *processor;
    wfx_setlist *b;
    _Atomic double aims[LEVELS];
    atomic_bool leaves, has_left;

    /* The audio thread's. */
    wfx_ramp levels[LEVELS];
    wfx_bus sounds[2];
    uint32_t capacity_frames;
    wfx_audio_ring tap; /* A's outputs and then B's, before their gains, for the match */

    wfx_level_match *match;
    uint64_t seen_changes[2], seen_late_blocks[2];
    size_t seen_entry;
} pair;

struct wfx_sides {
    wfx_sides_options options;
    uint32_t outputs; /* the chain's, which those of its buses follow */
    wfx_setlist *a;
    size_t selected;
    uint64_t past_late_blocks; /* of sides that have been removed */

    _Atomic(pair *) pair; /* NULL for one side */
    _Atomic(pair *) held; /* what the audio thread is using of that, as a hazard pointer */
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

/* NULL as soon as B begins to leave. */
static pair *pair_of(const wfx_sides *sides)
{
    pair *both = sides->pair;
    return both && !both->leaves ? both : NULL;
}

wfx_processor *wfx_sides_chain(const wfx_sides *sides, size_t index)
{
    const size_t entries = wfx_setlist_count(sides->a);
    const pair *both = pair_of(sides);
    if (index < entries)
        return wfx_setlist_processor(sides->a, index);
    return both && index == entries ? both->processor : NULL;
}

wfx_processor *wfx_sides_processor(const wfx_sides *sides, size_t side)
{
    return wfx_sides_chain(sides,
                           side ? wfx_setlist_count(sides->a) : wfx_setlist_selected(sides->a));
}

wfx_setlist *wfx_sides_setlist(const wfx_sides *sides)
{
    return sides->a;
}

/* Of a chain as wfx_sides_chain() numbers them. */
static wfx_status set_option(const wfx_sides *sides, size_t index, const char *option,
                             const char *value, wfx_error *err)
{
    return index < wfx_setlist_count(sides->a)
               ? wfx_setlist_set_option(sides->a, index, option, value, err)
               : wfx_setlist_set_option(sides->pair->b, 0, option, value, err);
}

static const wfx_plan *plan_of(const wfx_sides *sides, size_t side)
{
    return wfx_processor_plan(wfx_sides_processor(sides, side));
}

static uint64_t figure_of(const wfx_sides *sides, size_t side, wfx_figure figure)
{
    const wfx_processor *processor = wfx_sides_processor(sides, side);
    return processor ? wfx_figure_of(processor, figure) : 0;
}

/* Of all of a side's entries. */
static uint64_t total_of(const wfx_sides *sides, size_t side, wfx_figure figure)
{
    if (side)
        return figure_of(sides, side, figure);
    uint64_t total = 0;
    for (size_t i = 0; i < wfx_setlist_count(sides->a); i++)
        total += wfx_figure_of(wfx_setlist_processor(sides->a, i), figure);
    return total;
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
static wfx_status check_pair(const wfx_sides *sides, const wfx_plan *b, wfx_error *err)
{
    const wfx_plan *a = plan_of(sides, 0);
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

static wfx_status align(const wfx_sides *sides, wfx_error *err)
{
    uint64_t most = 0;
    const wfx_processor *each;
    for (size_t i = 0; (each = wfx_sides_chain(sides, i)); i++)
        most = wfx_max(most, wfx_processor_plan(each)->latency_frames);
    char frames[32];
    snprintf(frames, sizeof frames, "%llu", (unsigned long long)most);
    wfx_status status = WFX_OK;
    for (size_t i = 0; status == WFX_OK && (each = wfx_sides_chain(sides, i)); i++)
        if (wfx_processor_plan(each)->latency_frames < most)
            status = set_option(sides, i, "min-latency", frames, err);
    return status;
}

/* Accepts NULL. */
static void destroy_pair(const wfx_sides *sides, pair *both)
{
    if (!both)
        return;
    wfx_setlist_destroy(both->b);
    if (both->processor != sides->options.processors[1])
        wfx_processor_destroy(both->processor);
    wfx_level_match_destroy(both->match);
    wfx_audio_ring_release(&both->tap);
    wfx_memory_release(both->sounds[0].f32);
    wfx_memory_release(both->sounds[1].f32);
    free(both);
}

static wfx_status fill_pair(const wfx_sides *sides, pair *both, wfx_error *err)
{
    const wfx_sides_options *options = &sides->options;
    const wfx_plan *plan = plan_of(sides, 0);
    both->capacity_frames = (uint32_t)wfx_max(plan->block_frames, WFX_LEAST_CAPACITY_FRAMES);
    both->seen_entry = wfx_setlist_selected(sides->a);
    /* A side that is added must build up first, as one that has been changed must. */
    both->seen_changes[1] = options->processors[1] ? 0 : UINT64_MAX;
    for (size_t side = 0; side < 2; side++) {
        both->aims[side] = both->levels[side].end = 1;
        both->sounds[side] =
            wfx_memory_bus(WFX_DOMAIN_F32, plan->all_outputs, both->capacity_frames);
    }
    if (!both->sounds[0].f32 || !both->sounds[1].f32)
        return wfx_out_of_memory(err);
    const wfx_stream tapped = {options->rate_hz, 2 * sides->outputs};
    const wfx_setlist_options b = {&both->processor,
                                   1,
                                   0,
                                   options->rate_hz,
                                   options->fade_frames,
                                   options->sync,
                                   .fades_in = !options->processors[1]};
    wfx_status status = check_pair(sides, wfx_processor_plan(both->processor), err);
    if (status == WFX_OK)
        status = wfx_setlist_create(&b, &both->b, err);
    if (status == WFX_OK)
        status = wfx_audio_ring_init(&both->tap, tapped, err);
    return status == WFX_OK ? wfx_level_match_create(tapped, &both->match, err) : status;
}

/* Returns once the audio thread has let B go. */
static void drop_pair(wfx_sides *sides)
{
    pair *both = atomic_exchange(&sides->pair, NULL);
    while (both && sides->held == both)
        poll(NULL, 0, 1);
    destroy_pair(sides, both);
}

static wfx_status join(wfx_sides *sides, wfx_processor *b, wfx_error *err)
{
    pair *both = calloc(1, sizeof *both);
    if (!both) {
        wfx_processor_destroy(b == sides->options.processors[1] ? NULL : b);
        return wfx_out_of_memory(err);
    }
    both->processor = b;
    const wfx_status status = fill_pair(sides, both, err);
    if (status == WFX_OK)
        sides->pair = both;
    else
        destroy_pair(sides, both);
    return status;
}

wfx_status wfx_sides_create(const wfx_sides_options *options, wfx_sides **out, wfx_error *err)
{
    wfx_sides *sides = *out = calloc(1, sizeof *sides);
    if (!sides)
        return wfx_out_of_memory(err);
    sides->options = *options;
    const wfx_setlist_options a = {options->entry_count ? options->entries : options->processors,
                                   wfx_max(options->entry_count, 1),
                                   options->first_entry,
                                   options->rate_hz,
                                   options->fade_frames,
                                   .sync = options->sync};
    sides->outputs = (uint32_t)wfx_figure_of(a.processors[0], WFX_FIGURE_OUTPUTS);
    wfx_status status = wfx_setlist_create(&a, &sides->a, err);
    if (status == WFX_OK && options->processors[1])
        status = join(sides, options->processors[1], err);
    if (status == WFX_OK)
        status = align(sides, err);
    if (status != WFX_OK) {
        wfx_sides_destroy(sides);
        *out = NULL;
    }
    return status;
}

wfx_status wfx_sides_add(wfx_sides *sides, wfx_processor *b, wfx_error *err)
{
    if (sides->options.processors[1]) {
        wfx_processor_destroy(b);
        return wfx_fail(err, WFX_ERR_CONTENT, "there are two sides already; compare those");
    }
    wfx_sides_remove(sides);
    const double deadline_seconds = wfx_seconds() + LEAVING_TIMEOUT_SECONDS +
                                    (double)sides->options.fade_frames / sides->options.rate_hz;
    while (sides->pair && !sides->pair->has_left && wfx_seconds() < deadline_seconds)
        poll(NULL, 0, 1);
    drop_pair(sides);
    wfx_status status = join(sides, b, err);
    if (status == WFX_OK)
        status = align(sides, err);
    if (status != WFX_OK)
        drop_pair(sides);
    return status;
}

void wfx_sides_remove(wfx_sides *sides)
{
    pair *both = pair_of(sides);
    if (!both || sides->options.processors[1])
        return;
    if (figure_of(sides, 1, WFX_FIGURE_BYPASSED)) {
        for (size_t i = 0; i < wfx_setlist_count(sides->a); i++)
            set_option(sides, i, "bypass", "on", &(wfx_error){0});
    }
    sides->past_late_blocks += figure_of(sides, 1, WFX_FIGURE_LATE_BLOCKS);
    sides->selected = 0;
    both->aims[SHARE_OF_B] = 0;
    both->aims[GAIN_OF_A] = 1;
    both->leaves = true;
}

/* What does not fit goes unmeasured, on both sides alike. */
static void tap_sides(const wfx_sides *sides, pair *both, uint32_t frames)
{
    for (size_t done = 0; done < frames;) {
        const wfx_ring_region room = wfx_audio_ring_writable(&both->tap, frames - done);
        if (room.frames == 0)
            return;
        for (size_t channel = 0; channel < room.bus.channels; channel++)
            memcpy(wfx_bus_f32(room.bus, channel),
                   wfx_bus_f32(both->sounds[channel / sides->outputs], channel % sides->outputs) +
                       done,
                   room.frames * sizeof(float));
        wfx_audio_ring_put(&both->tap, room.frames);
        done += room.frames;
    }
}

/* The shares add up to 1, and not their squares, since the sides are often nearly the same. A bus
 * that comes out keeps its own level. */
static void mix_sides(const wfx_sides *sides, pair *both, wfx_bus out, uint32_t frames)
{
    wfx_ramp *levels = both->levels;
    const bool leaves = both->leaves; /* first, so that the aims are those that go with it */
    for (size_t i = 0; i < LEVELS; i++) {
        const double aim = both->aims[i];
        if (aim != levels[i].end)
            wfx_ramp_aim(&levels[i], aim,
                         i == SHARE_OF_B ? sides->options.fade_frames
                                         : sides->options.rate_hz * WFX_MATCH_STEP_MS / 1000);
    }
    for (size_t channel = 0; channel < out.channels; channel++) {
        const float *a = wfx_bus_f32(both->sounds[0], channel),
                    *b = wfx_bus_f32(both->sounds[1], channel);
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
    if (leaves && !levels[GAIN_OF_A].frames_left && !levels[SHARE_OF_B].frames_left)
        both->has_left = true;
}

static pair *hold(wfx_sides *sides)
{
    pair *both = sides->pair;
    sides->held = both;
    if (both != sides->pair)
        sides->held = both = NULL;
    return both;
}

wfx_processor *wfx_sides_hold_b(wfx_sides *sides)
{
    const pair *both = hold(sides);
    return both ? both->processor : NULL;
}

void wfx_sides_release_b(wfx_sides *sides)
{
    sides->held = NULL;
}

void wfx_sides_process(wfx_sides *sides, wfx_bus in, wfx_bus out, uint32_t frames)
{
    pair *both = hold(sides);
    if (!both)
        wfx_setlist_process(sides->a, in, out, frames);
    for (uint32_t done = 0, count; both && done < frames; done += count) {
        count = (uint32_t)wfx_min(frames - done, both->capacity_frames);
        wfx_setlist_process(sides->a, wfx_bus_skip(in, done), both->sounds[0], count);
        wfx_setlist_process(both->b, wfx_bus_skip(in, done), both->sounds[1], count);
        tap_sides(sides, both, count);
        mix_sides(sides, both, wfx_bus_skip(out, done), count);
    }
    wfx_sides_release_b(sides);
}

static double gain_db(const wfx_sides *sides, size_t side)
{
    const pair *both = pair_of(sides);
    const double difference_db = both ? wfx_level_match_difference_db(both->match) : 0;
    const double excess_db = side ? difference_db : -difference_db;
    return excess_db > 0 ? -excess_db : 0;
}

/* A side that is bypassed alone is the one to hear. */
static void aim_levels(wfx_sides *sides)
{
    pair *both = pair_of(sides);
    if (!both)
        return;
    const uint64_t dry_a = figure_of(sides, 0, WFX_FIGURE_BYPASSED),
                   dry_b = figure_of(sides, 1, WFX_FIGURE_BYPASSED);
    both->aims[SHARE_OF_B] = (double)(dry_a == dry_b ? sides->selected : dry_b);
    for (size_t side = 0; side < 2; side++)
        both->aims[side] = pow(10, gain_db(sides, side) / 20);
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
    const size_t entries = wfx_setlist_count(sides->a);
    const bool was_bypassed[] = {figure_of(sides, 0, WFX_FIGURE_BYPASSED),
                                 figure_of(sides, 1, WFX_FIGURE_BYPASSED)};
    wfx_status status = WFX_OK;
    size_t done = 0;
    for (; wfx_sides_chain(sides, done) && status == WFX_OK; done++)
        status = set_option(sides, done, "bypass",
                            bypass && (done >= entries) == dry_side ? "on" : "off", err);
    for (size_t i = 0; status != WFX_OK && i + 1 < done; i++)
        set_option(sides, i, "bypass", was_bypassed[i >= entries] ? "on" : "off", &(wfx_error){0});
    aim_levels(sides);
    return status;
}

wfx_status wfx_sides_set_tempo(wfx_sides *sides, double bpm, double old_bpm, wfx_error *err)
{
    char text[32];
    snprintf(text, sizeof text, "%.17g", bpm);
    wfx_status status = WFX_OK;
    size_t done = 0;
    for (; wfx_sides_chain(sides, done) && status == WFX_OK; done++)
        status = set_option(sides, done, "tempo", text, err);
    snprintf(text, sizeof text, "%.17g", old_bpm);
    for (size_t i = 0; status != WFX_OK && i + 1 < done; i++)
        set_option(sides, i, "tempo", text, &(wfx_error){0});
    return status;
}

/* A side that is late, muted or bypassed does not sound as it will, and the other must not be
 * turned down to it. Nor does one that has just changed. */
static void skip_unsettled(const wfx_sides *sides, pair *both, size_t side, uint64_t waiting_frames)
{
    const wfx_plan *plan = plan_of(sides, side);
    const uint64_t rate_hz = sides->options.rate_hz;
    const uint64_t changes = figure_of(sides, side, WFX_FIGURE_CHANGES);
    const uint64_t late_blocks = figure_of(sides, side, WFX_FIGURE_LATE_BLOCKS);
    const size_t entry = side ? both->seen_entry : wfx_setlist_selected(sides->a);
    const bool changed = entry != both->seen_entry || changes != both->seen_changes[side] ||
                         figure_of(sides, side, WFX_FIGURE_WAITING);
    if (changed)
        wfx_level_match_forget(both->match, side);
    if (changed || late_blocks != both->seen_late_blocks[side] ||
        figure_of(sides, side, WFX_FIGURE_MUTED) || figure_of(sides, side, WFX_FIGURE_BYPASSED))
        wfx_level_match_skip(both->match,
                             waiting_frames + plan->latency_frames + plan->block_frames +
                                 sides->options.fade_frames + rate_hz * WFX_GLIDE_MS / 1000 +
                                 wfx_min(plan->tail_frames, LONGEST_BUILD_UP_SECONDS * rate_hz));
    both->seen_entry = entry;
    both->seen_changes[side] = changes;
    both->seen_late_blocks[side] = late_blocks;
}

void wfx_sides_poll(wfx_sides *sides)
{
    if (sides->pair && sides->pair->has_left)
        drop_pair(sides);
    pair *both = pair_of(sides);
    wfx_setlist_poll(sides->a);
    if (both)
        wfx_setlist_poll(both->b);
    align(sides, &(wfx_error){0});
    if (!both)
        return;

    /* Counted first, so that every miss within these frames is known below. */
    size_t waiting_frames = both->tap.put_frames - both->tap.taken_frames;
    for (size_t side = 0; side < 2; side++)
        skip_unsettled(sides, both, side, waiting_frames);
    while (waiting_frames > 0) {
        const wfx_ring_region sound = wfx_audio_ring_readable(&both->tap, waiting_frames);
        wfx_level_match_add(both->match, sound.bus, sound.frames);
        wfx_audio_ring_take(&both->tap, sound.frames);
        waiting_frames -= sound.frames;
    }
    aim_levels(sides);
}

/* Both sides hear the same input, and count its faults. */
wfx_sides_status wfx_sides_status_of(const wfx_sides *sides)
{
    const uint64_t late[] = {total_of(sides, 0, WFX_FIGURE_LATE_BLOCKS),
                             total_of(sides, 1, WFX_FIGURE_LATE_BLOCKS)};
    const pair *both = pair_of(sides);
    return (wfx_sides_status){.late_blocks = late[0] + late[1] + sides->past_late_blocks,
                              .not_finite = wfx_max(total_of(sides, 0, WFX_FIGURE_NOT_FINITE),
                                                    total_of(sides, 1, WFX_FIGURE_NOT_FINITE)),
                              .bypassed = figure_of(sides, 0, WFX_FIGURE_BYPASSED) ||
                                          figure_of(sides, 1, WFX_FIGURE_BYPASSED),
                              .heard = sides->selected,
                              .matched = both && wfx_level_match_is_current(both->match),
                              .gains_db = {gain_db(sides, 0), gain_db(sides, 1)},
                              .late_blocks_of = {late[0], late[1]}};
}

void wfx_sides_destroy(wfx_sides *sides)
{
    if (!sides)
        return;
    destroy_pair(sides, sides->pair);
    wfx_setlist_destroy(sides->a);
    free(sides);
}

#include "host/card/sides.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/clock.h"
#include "host/base/library.h"
#include "host/card/ab_pair.h"

/* A new side B waits this much longer than the fade for the old one to leave. */
#define LEAVING_TIMEOUT_SECONDS 0.2

struct wfx_sides {
    wfx_sides_options options;
    wfx_setlist *a;
    size_t selected;
    uint64_t past_late_blocks; /* of sides that have been removed */

    _Atomic(wfx_ab_pair *) pair; /* NULL for one side */
    _Atomic(wfx_ab_pair *) held; /* a hazard pointer: the pair that the audio thread uses */
};

wfx_status wfx_sides_outputs(uint32_t of_a, uint32_t of_b, uint32_t *out, wfx_error *err)
{
    *out = (uint32_t)wfx_max(of_a, of_b);
    if (of_a == of_b || of_a == 1 || of_b == 1)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "side A has %u outputs and side B has %u; end one chain with 'channels', so "
                    "that the counts match or one is mono",
                    of_a, of_b);
}

/* NULL as soon as B begins to leave. */
static wfx_ab_pair *pair_of(const wfx_sides *sides)
{
    wfx_ab_pair *both = sides->pair;
    return both && !wfx_ab_pair_is_leaving(both) ? both : NULL;
}

/* Accepts NULL. */
static wfx_processor *b_of(const wfx_ab_pair *both)
{
    return both ? wfx_setlist_processor(wfx_ab_pair_b(both), 0) : NULL;
}

wfx_processor *wfx_sides_chain(const wfx_sides *sides, size_t index)
{
    const size_t entries = wfx_setlist_count(sides->a);
    if (index < entries)
        return wfx_setlist_processor(sides->a, index);
    return index == entries ? b_of(pair_of(sides)) : NULL;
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

/* `index` is as in wfx_sides_chain(). */
static wfx_status set_option(const wfx_sides *sides, size_t index, const char *option,
                             const char *value, wfx_error *err)
{
    return index < wfx_setlist_count(sides->a)
               ? wfx_setlist_set_option(sides->a, index, option, value, err)
               : wfx_setlist_set_option(wfx_ab_pair_b(sides->pair), 0, option, value, err);
}

static uint64_t figure_of(const wfx_sides *sides, size_t side, wfx_figure figure)
{
    const wfx_processor *processor = wfx_sides_processor(sides, side);
    return processor ? wfx_figure_of(processor, figure) : 0;
}

/* The sum over all of a side's entries. */
static uint64_t total_of(const wfx_sides *sides, size_t side, wfx_figure figure)
{
    if (side)
        return figure_of(sides, side, figure);
    uint64_t total = 0;
    for (size_t i = 0; i < wfx_setlist_count(sides->a); i++)
        total += wfx_figure_of(wfx_setlist_processor(sides->a, i), figure);
    return total;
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

/* Waits until the audio thread no longer uses side B, and frees it. */
static void drop_pair(wfx_sides *sides)
{
    wfx_ab_pair *both = atomic_exchange(&sides->pair, NULL);
    while (both && sides->held == both)
        poll(NULL, 0, 1);
    wfx_processor *b = b_of(both);
    wfx_ab_pair_destroy(both);
    if (!sides->options.processors[1])
        wfx_processor_destroy(b);
}

static wfx_status join(wfx_sides *sides, wfx_processor *b, wfx_error *err)
{
    const wfx_sides_options *own = &sides->options;
    const wfx_ab_options options = {sides->a,         b,         own->rate_hz,
                                    own->fade_frames, own->sync, .is_added = !own->processors[1]};
    wfx_ab_pair *both;
    const wfx_status status = wfx_ab_pair_create(&options, &both, err);
    sides->pair = both;
    if (status != WFX_OK && options.is_added)
        wfx_processor_destroy(b);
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
    wfx_sides_remove(sides);
    const double deadline_seconds = wfx_seconds() + LEAVING_TIMEOUT_SECONDS +
                                    (double)sides->options.fade_frames / sides->options.rate_hz;
    while (sides->pair && !wfx_ab_pair_has_left(sides->pair) && wfx_seconds() < deadline_seconds)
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
    wfx_ab_pair *both = pair_of(sides);
    if (!both || sides->options.processors[1])
        return;
    if (figure_of(sides, 1, WFX_FIGURE_BYPASSED)) {
        for (size_t i = 0; i < wfx_setlist_count(sides->a); i++)
            set_option(sides, i, "bypass", "on", &(wfx_error){0});
    }
    sides->past_late_blocks += figure_of(sides, 1, WFX_FIGURE_LATE_BLOCKS);
    sides->selected = 0;
    wfx_ab_pair_leave(both);
}

static wfx_ab_pair *hold(wfx_sides *sides)
{
    wfx_ab_pair *both = sides->pair;
    sides->held = both;
    if (both != sides->pair)
        sides->held = both = NULL;
    return both;
}

wfx_processor *wfx_sides_hold_b(wfx_sides *sides)
{
    return b_of(hold(sides));
}

void wfx_sides_release_b(wfx_sides *sides)
{
    sides->held = NULL;
}

void wfx_sides_process(wfx_sides *sides, wfx_bus in, wfx_bus out, uint32_t frames)
{
    wfx_ab_pair *both = hold(sides);
    if (both)
        wfx_ab_pair_process(both, in, out, frames);
    else
        wfx_setlist_process(sides->a, in, out, frames);
    wfx_sides_release_b(sides);
}

void wfx_sides_select(wfx_sides *sides, size_t side)
{
    sides->selected = side;
    if (pair_of(sides))
        wfx_ab_pair_hear(sides->pair, side);
}

/* Bypasses the side that is not turned down, so that the dry sound has its true level with no
 * change of gain. */
wfx_status wfx_sides_bypass(wfx_sides *sides, bool bypass, wfx_error *err)
{
    const size_t dry_side = wfx_ab_pair_gain_db(pair_of(sides), sides->selected) < 0
                                ? !sides->selected
                                : sides->selected;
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
    wfx_sides_select(sides, sides->selected);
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

void wfx_sides_poll(wfx_sides *sides)
{
    if (sides->pair && wfx_ab_pair_has_left(sides->pair))
        drop_pair(sides);
    wfx_ab_pair *both = pair_of(sides);
    wfx_setlist_poll(sides->a);
    if (both)
        wfx_setlist_poll(wfx_ab_pair_b(both));
    align(sides, &(wfx_error){0});
    if (!both)
        return;

    wfx_ab_pair_measure(both);
    wfx_ab_pair_hear(both, sides->selected);
}

/* Both sides hear the same input, and count its faults. */
wfx_sides_status wfx_sides_status_of(const wfx_sides *sides)
{
    const uint64_t late[] = {total_of(sides, 0, WFX_FIGURE_LATE_BLOCKS),
                             total_of(sides, 1, WFX_FIGURE_LATE_BLOCKS)};
    const wfx_ab_pair *both = pair_of(sides);
    return (wfx_sides_status){
        .late_blocks = late[0] + late[1] + sides->past_late_blocks,
        .not_finite = wfx_max(total_of(sides, 0, WFX_FIGURE_NOT_FINITE),
                              total_of(sides, 1, WFX_FIGURE_NOT_FINITE)),
        .bypassed =
            figure_of(sides, 0, WFX_FIGURE_BYPASSED) || figure_of(sides, 1, WFX_FIGURE_BYPASSED),
        .heard = sides->selected,
        .matched = wfx_ab_pair_is_matched(both),
        .gains_db = {wfx_ab_pair_gain_db(both, 0), wfx_ab_pair_gain_db(both, 1)},
        .late_blocks_of = {late[0], late[1]}};
}

void wfx_sides_destroy(wfx_sides *sides)
{
    if (!sides)
        return;
    drop_pair(sides);
    wfx_setlist_destroy(sides->a);
    free(sides);
}

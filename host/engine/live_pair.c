/* The main thread's half of an A/B. */
#include "host/engine/live_pair.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/engine/live_state.h"

/* Even a long reverb has most of its level after this, and has lost most of an earlier one. */
enum { LONGEST_BUILD_UP_SECONDS = 1 };

wfx_status wfx_live_pair_outputs(uint32_t of_a, uint32_t of_b, uint32_t *out, wfx_error *err)
{
    *out = (uint32_t)wfx_max(of_a, of_b);
    if (of_a == of_b || of_a == 1 || of_b == 1)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "side A has %u outputs and side B has %u; end one chain with 'channels', so "
                    "that they have as many or one is mono",
                    of_a, of_b);
}

/* Each side was planned as if it had the callback to itself. */
static wfx_status check_load(wfx_live *const sides[2], wfx_error *err)
{
    const wfx_timing *timing = &sides[0]->options.timing;
    const double load =
        wfx_live_plan(sides[0])->callback_load + wfx_live_plan(sides[1])->callback_load;
    if (load <= 1 || timing->sync || timing->overload)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "the two sides need about %.1f cores in the callback, which has 1; use lighter "
                    "chains, or compare them with 'warpfx ab'",
                    load);
}

/* Switching from a crossover to any other chain would bypass it. */
static wfx_status check_crossovers(wfx_live *const sides[2], wfx_error *err)
{
    for (size_t side = 0; side < 2; side++)
        if (!wfx_crossover_allows(sides[side]->newest->chain, sides[!side]->newest->chain))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "side %c splits the sound and side %c does not: " WFX_CROSSOVER_RISK
                            "; end both chains in the same way, or compare them with 'warpfx ab'",
                            side ? 'B' : 'A', side ? 'A' : 'B');
    return WFX_OK;
}

static wfx_status align(wfx_live *const sides[2], wfx_error *err)
{
    const wfx_plan *a = wfx_live_plan(sides[0]), *b = wfx_live_plan(sides[1]);
    const uint64_t latency_frames = wfx_max(a->latency_frames, b->latency_frames);
    uint32_t outputs;
    wfx_status status = wfx_live_pair_outputs(a->outputs, b->outputs, &outputs, err);
    if (status == WFX_OK)
        status = check_crossovers(sides, err);
    for (size_t side = 0; side < 2 && status == WFX_OK; side++)
        status = wfx_live_fix(sides[side], outputs, latency_frames, err);
    return status == WFX_OK ? check_load(sides, err) : status;
}

static wfx_status join(wfx_live *const sides[2], wfx_error *err)
{
    wfx_live *live = sides[0];
    wfx_live_pair *pair = live->pair = calloc(1, sizeof *pair);
    if (!pair)
        return wfx_out_of_memory(err);
    const wfx_stream both = {live->options.input.rate_hz, 2 * live->outputs};
    wfx_fader_init(&pair->share_of_b, 0, live->options.fade_frames);
    for (size_t side = 0; side < 2; side++) {
        pair->sides[side] = sides[side];
        pair->seen_changes[side] = sides[side]->changes;
        wfx_fader_init(&pair->gains[side], 1, both.rate_hz * WFX_MATCH_STEP_MS / 1000);
    }
    pair->both = wfx_memory_bus(WFX_DOMAIN_F32, both.channels, live->piece_frames);
    const wfx_status status =
        pair->both.f32 ? wfx_audio_ring_init(&pair->tap, both, err) : wfx_out_of_memory(err);
    return status == WFX_OK ? wfx_live_match_create(both, &pair->match, err) : status;
}

wfx_status wfx_live_pair_create(wfx_graph_spec *const specs[2], const wfx_live_options options[2],
                                wfx_live **out, wfx_error *err)
{
    wfx_live *sides[2] = {NULL, NULL};
    wfx_status status = WFX_OK;
    for (size_t side = 0; side < 2; side++) {
        if (status != WFX_OK) {
            wfx_spec_destroy(specs[side]);
            continue;
        }
        status = wfx_live_open(specs[side], &options[side], true, &sides[side], err);
        if (status != WFX_OK)
            wfx_error_set(err, "side %c: %s", side ? 'B' : 'A', err->message);
    }
    if (status == WFX_OK)
        status = align(sides, err);
    if (status == WFX_OK)
        status = join(sides, err);

    *out = status == WFX_OK ? sides[0] : NULL;
    if (status != WFX_OK && !(sides[0] && sides[0]->pair))
        wfx_live_destroy(sides[1]);
    if (status != WFX_OK)
        wfx_live_destroy(sides[0]);
    return status;
}

wfx_live *wfx_live_side(wfx_live *live, size_t side)
{
    if (live->pair)
        return live->pair->sides[side];
    return side == 0 ? live : NULL;
}

void wfx_live_pair_select(wfx_live *pair, size_t side)
{
    wfx_fader_aim(&pair->pair->share_of_b, (double)side);
}

/* From a change or a miss until the side sounds as it will go on sounding. */
static uint64_t settling_frames(const wfx_live *side)
{
    const wfx_plan *plan = wfx_live_plan(side);
    const uint64_t rate_hz = side->options.input.rate_hz;
    return plan->latency_frames + side->piece_frames + side->options.fade_frames +
           rate_hz * WFX_GLIDE_MS / 1000 +
           wfx_min(plan->tail_frames, LONGEST_BUILD_UP_SECONDS * rate_hz);
}

/* A side that is late or muted only seems quiet, and the other must not be turned down to it. */
static void heed_upsets(wfx_live_pair *pair, size_t side, uint64_t waiting_frames)
{
    const wfx_live *live = pair->sides[side];
    const uint64_t late_blocks = pair->late_blocks[side];
    const bool changed = live->changes != pair->seen_changes[side];
    if (changed)
        wfx_live_match_forget(pair->match, side);
    if (changed || late_blocks != pair->seen_late_blocks[side] ||
        wfx_chain_health(live->newest->chain)->loss == WFX_LOSS_MUTED)
        wfx_live_match_skip(pair->match, waiting_frames + settling_frames(live));
    pair->seen_changes[side] = live->changes;
    pair->seen_late_blocks[side] = late_blocks;
}

static double gain_db(const wfx_live_pair *pair, size_t side)
{
    const double difference_db = wfx_live_match_difference_db(pair->match);
    const double excess_db = side ? difference_db : -difference_db;
    return excess_db > 0 ? -excess_db : 0;
}

void wfx_live_pair_match(wfx_live_pair *pair)
{
    /* Counted first, so that every miss within these frames is known below. */
    size_t waiting_frames = pair->tap.put_frames - pair->tap.taken_frames;
    for (size_t side = 0; side < 2; side++)
        heed_upsets(pair, side, waiting_frames);
    while (waiting_frames > 0) {
        const wfx_ring_region sound = wfx_audio_ring_readable(&pair->tap, waiting_frames);
        wfx_live_match_add(pair->match, sound.bus, sound.frames);
        wfx_audio_ring_take(&pair->tap, sound.frames);
        waiting_frames -= sound.frames;
    }
    for (size_t side = 0; side < 2; side++)
        wfx_fader_aim(&pair->gains[side], pow(10, gain_db(pair, side) / 20));
}

wfx_live_pair_status wfx_live_pair_status_of(const wfx_live *pair)
{
    const wfx_live_pair *own = pair->pair;
    return (wfx_live_pair_status){.heard = own->share_of_b.aim != 0,
                                  .matched = wfx_live_match_is_current(own->match),
                                  .gains_db = {gain_db(own, 0), gain_db(own, 1)},
                                  .late_blocks = {own->late_blocks[0], own->late_blocks[1]}};
}

void wfx_live_pair_destroy(wfx_live_pair *pair)
{
    if (!pair)
        return;
    wfx_live_destroy(pair->sides[1]);
    wfx_live_match_destroy(pair->match);
    wfx_audio_ring_release(&pair->tap);
    wfx_memory_release(pair->both.f32);
    free(pair);
}

/* A wfx_live on the main thread: opening it, tending it while it plays, and ending it. */
#include <float.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/engine/live_state.h"
#include "host/engine/nodes/nodes.h"
#include "kernels/cpu/simd.h"

static wfx_status start_dry_path(wfx_live *live, uint64_t latency_frames, wfx_error *err)
{
    const wfx_stream input = live->options.input;
    const wfx_site site = {WFX_BACKEND_CPU, 1, live->piece_frames};
    live->clean = wfx_memory_bus(WFX_DOMAIN_F32, input.channels, live->piece_frames);
    live->dry = wfx_memory_bus(WFX_DOMAIN_F32, input.channels, live->piece_frames);
    live->dry_delay = wfx_delay_node(site, input.channels, latency_frames);
    if (!live->clean.f32 || !live->dry.f32 || !live->dry_delay)
        return wfx_out_of_memory(err);

    const wfx_status status = wfx_services_start(&live->services, 1, (wfx_listener){0}, err);
    wfx_services_stop(&live->services);
    live->runtime.host = &live->services.host;
    return status == WFX_OK ? wfx_node_start(live->dry_delay, &live->runtime, err) : status;
}

wfx_status wfx_live_open(wfx_graph_spec *spec, const wfx_live_options *options, bool is_side,
                         wfx_live **out, wfx_error *err)
{
    *out = NULL;
    wfx_live *live = calloc(1, sizeof *live);
    if (!live) {
        wfx_spec_destroy(spec);
        return wfx_out_of_memory(err);
    }
    live->options = *options;
    live->ceiling = options->transparent ? FLT_MAX : 1;
    live->mix = WFX_SIMD_PICK(wfx_mix);
    live->is_side = is_side;
    live->piece_frames = options->timing.callback_frames;
    wfx_fader_init(&live->bypass, 0, options->fade_frames);
    wfx_fader_init(&live->master, 1, options->fade_frames);

    const wfx_status status = wfx_live_load(live, spec, err);
    if (status == WFX_OK)
        *out = live;
    else
        wfx_live_destroy(live);
    return status;
}

wfx_status wfx_live_fix(wfx_live *live, uint32_t outputs, uint64_t latency_frames, wfx_error *err)
{
    live->outputs = outputs;
    wfx_status status = start_dry_path(live, latency_frames, err);
    if (status == WFX_OK && wfx_live_plan(live)->latency_frames < latency_frames) {
        live->hides_notes = true;
        status = wfx_live_change_to(live, live->spec, err);
        live->hides_notes = false;
    }
    if (status == WFX_OK && (live->options.starts_with_input || live->options.transparent))
        wfx_fader_init(&live->newest->send, 1, live->options.fade_frames);
    return status;
}

wfx_status wfx_live_create(wfx_graph_spec *spec, const wfx_live_options *options, wfx_live **out,
                           wfx_error *err)
{
    wfx_status status = wfx_live_open(spec, options, false, out, err);
    if (!*out)
        return status;
    const wfx_plan *plan = wfx_live_plan(*out);
    status = wfx_live_fix(*out, plan->outputs, plan->latency_frames, err);
    if (status != WFX_OK) {
        wfx_live_destroy(*out);
        *out = NULL;
    }
    return status;
}

const wfx_plan *wfx_live_plan(const wfx_live *live)
{
    return wfx_chain_plan(live->newest->chain);
}

uint32_t wfx_live_outputs(const wfx_live *live)
{
    return live->outputs;
}

uint64_t wfx_live_tail_frames(const wfx_live *live, uint64_t *unknown_frames)
{
    const wfx_plan *a = wfx_live_plan(live);
    const wfx_plan *b = live->pair ? wfx_live_plan(live->pair->sides[1]) : a;
    *unknown_frames = wfx_max(a->unknown_tail_frames, b->unknown_tail_frames);
    return a->latency_frames + *unknown_frames +
           wfx_max(a->tail_frames - a->unknown_tail_frames,
                   b->tail_frames - b->unknown_tail_frames);
}

wfx_status wfx_live_bypass(wfx_live *live, bool bypass, wfx_error *err)
{
    /* Of two sides, both are crossovers or neither is. */
    if (bypass && wfx_is_crossover(live->newest->chain))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "cannot bypass: " WFX_CROSSOVER_RISK
                        "; set bypass=on on an effect that comes before the channels are split");
    wfx_fader_aim(&live->bypass, bypass);
    return WFX_OK;
}

bool wfx_live_is_bypassed(const wfx_live *live)
{
    return live->bypass.aim != 0;
}

void wfx_live_fade_out(wfx_live *live)
{
    wfx_fader_aim(&live->master, 0);
}

static void tell_of_loss(const wfx_live *live, wfx_voice *voice)
{
    const wfx_health *health = wfx_chain_health(voice->chain);
    const wfx_loss loss = health->loss;
    if (loss == voice->told_loss)
        return;
    voice->told_loss = loss;
    wfx_tell(live->options.listener, WFX_WARNING, "the GPU was lost (%s); %s",
             health->cause.message,
             loss == WFX_LOSS_COVERED
                 ? "the CPU has taken over its work"
                 : "the CPU cannot sustain its work, which stays muted until warpfx is restarted");
}

/* A sound server can change its period without a word. Latency that was bought for steady callbacks
 * is too little for uneven ones, even if they are shorter. */
static void follow_callbacks(wfx_live *live, uint32_t longest_callback, bool uneven)
{
    wfx_timing *timing = &live->options.timing;
    const uint32_t longest = (uint32_t)wfx_max(longest_callback, timing->callback_frames);
    const bool unsettled = timing->steady && uneven && live->dry_delay->latency_frames > 0;
    if (longest == timing->callback_frames && !unsettled)
        return;
    timing->callback_frames = longest;
    timing->steady = false;

    wfx_error err;
    if (wfx_live_change_to(live, live->spec, &err) == WFX_OK)
        wfx_tell(live->options.listener, WFX_NOTE, "planned again for callbacks of %u frames",
                 longest);
    else
        wfx_tell(live->options.listener, WFX_WARNING,
                 "callbacks have changed to up to %u frames, and may be late: %s", longest,
                 err.message);
}

static void tend_seats(wfx_live *live, wfx_live_status *status)
{
    for (wfx_seat *seat = live->seats; seat < live->seats + WFX_SEATS; seat++) {
        live->screened += seat->voice ? wfx_chain_report(seat->voice->chain, false) : 0;
        wfx_seat_free_if_idle(seat);
        if (!seat->voice)
            continue;
        tell_of_loss(live, seat->voice);
        status->backlog += wfx_chain_backlog(seat->voice->chain);
        status->ringing += seat->voice != live->newest && seat->state == WFX_SEAT_TAKEN;
    }
    status->not_finite += live->screened;
}

wfx_live_status wfx_live_poll(wfx_live *live)
{
    follow_callbacks(live, live->longest_callback, live->uneven);
    wfx_live_status status = {live->frames,     live->late_blocks, live->misses,
                              live->not_finite, live->clipped,     .silent = live->silent};
    tend_seats(live, &status);
    if (live->pair) {
        follow_callbacks(live->pair->sides[1], live->longest_callback, live->uneven);
        tend_seats(live->pair->sides[1], &status);
        wfx_live_pair_match(live->pair);
    }
    return status;
}

void wfx_live_destroy(wfx_live *live)
{
    if (!live)
        return;
    for (wfx_seat *seat = live->seats; seat < live->seats + WFX_SEATS; seat++)
        wfx_seat_free(seat);
    wfx_live_pair_destroy(live->pair);
    wfx_node_destroy(live->dry_delay);
    wfx_memory_release(live->clean.f32);
    wfx_memory_release(live->dry.f32);
    wfx_spec_destroy(live->spec);
    free(live);
}

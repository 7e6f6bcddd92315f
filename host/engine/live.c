/* The main thread's half of a wfx_live. */
#include <float.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/engine/nodes/nodes.h"
#include "host/engine/performance.h"

/* Each ringing chain costs as much as a playing one, so older tails than these are faded out. */
enum { MAX_RINGING = 2 };

static void free_seat(wfx_seat *seat)
{
    wfx_voice_destroy(seat->voice);
    seat->voice = NULL;
    seat->state = WFX_SEAT_FREE;
}

/* Freeing a voice waits for its workers, and one of them may be held by a device that hangs. */
static void free_if_idle(wfx_seat *seat)
{
    if (seat->state == WFX_SEAT_ENDED && wfx_chain_backlog(seat->voice->chain) == 0)
        free_seat(seat);
}

static wfx_seat *find_seat(wfx_live *live)
{
    wfx_seat *found = NULL;
    for (wfx_seat *seat = live->seats; seat < live->seats + WFX_SEATS; seat++) {
        free_if_idle(seat);
        if (seat->state == WFX_SEAT_FREE)
            found = seat;
    }
    return found;
}

static void cue(wfx_live *live, wfx_seat *seat, wfx_voice *voice)
{
    /* One that the audio thread never took has not sounded, and makes way at once. */
    wfx_seat *unheard = atomic_exchange(&live->cued, NULL);
    if (unheard) {
        free_seat(unheard);
        live->voices_made--;
    }
    seat->voice = live->newest = voice;
    seat->number = live->voices_made++;
    seat->state = WFX_SEAT_TAKEN;
    live->cued = seat;

    for (wfx_seat *old = live->seats; old < live->seats + WFX_SEATS; old++)
        if (old->voice && old->number + MAX_RINGING < seat->number)
            wfx_ramp_aim(&old->voice->level, 0);
}

static wfx_status check_successor(const wfx_live *live, const wfx_plan *plan, wfx_error *err)
{
    const uint64_t latency = live->dry_delay->latency_frames;
    if (plan->latency_frames > latency)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the new chain adds %llu frames of latency, and it is fixed at %llu while "
                        "playing; restart, or use IRs at %u Hz or with a predelay",
                        (unsigned long long)plan->latency_frames, (unsigned long long)latency,
                        live->options.input.rate_hz);
    if (plan->outputs != live->outputs && plan->outputs != 1)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the new chain has %u outputs, and they are fixed at %u while playing; "
                        "restart to change that",
                        plan->outputs, live->outputs);
    return WFX_OK;
}

/* A fader may build a chain many times a second, and its effects have said their notes before. */
static void relay(void *context, wfx_severity severity, const char *line)
{
    const wfx_live *live = context;
    if (severity == WFX_WARNING || !live->editing)
        wfx_tell(live->options.listener, severity, "%s", line);
}

static wfx_status make_voice(wfx_live *live, const wfx_recipe *recipe, wfx_voice **out,
                             wfx_error *err)
{
    const wfx_live_options *own = &live->options;
    wfx_timing timing = own->timing;
    wfx_chain_options options = {.input = own->input,
                                 .backend = own->backend,
                                 .gpu_index = own->gpu_index,
                                 .threads = own->threads,
                                 .listener = {relay, live},
                                 .timing = &timing};
    if (live->dry_delay) {
        timing.budget_frames = (uint32_t)live->dry_delay->latency_frames;
        options.fills_budget = true;
    }
    wfx_recipe *copy;
    const wfx_status status = wfx_recipe_copy(recipe, &copy, err);
    if (status == WFX_OK && live->one_backend)
        wfx_entries_forget_backends(copy->first);
    return status == WFX_OK ? wfx_voice_create(copy, &options, own->fade_frames, out, err) : status;
}

static wfx_status change_to(wfx_live *live, const wfx_recipe *recipe, wfx_error *err)
{
    wfx_seat *seat = find_seat(live);
    if (!seat)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "too many earlier chains are still fading out; try again in a moment");
    wfx_voice *voice = NULL;
    wfx_status status = make_voice(live, recipe, &voice, err);
    if (status == WFX_OK && live->dry_delay)
        status = check_successor(live, wfx_chain_plan(voice->chain), err);
    if (status == WFX_OK)
        cue(live, seat, voice);
    else
        wfx_voice_destroy(voice);
    return status;
}

static wfx_status adopt(wfx_live *live, wfx_recipe *recipe, wfx_status status)
{
    wfx_recipe_destroy(status == WFX_OK ? live->recipe : recipe);
    if (status == WFX_OK)
        live->recipe = recipe;
    live->changes += status == WFX_OK;
    return status;
}

wfx_status wfx_live_load(wfx_live *live, wfx_recipe *recipe, wfx_error *err)
{
    return adopt(live, recipe, change_to(live, recipe, err));
}

wfx_status wfx_live_set(wfx_live *live, const char *assignment, wfx_error *err)
{
    wfx_recipe *recipe;
    wfx_edit edit;
    wfx_status status = wfx_recipe_edit(live->recipe, assignment, &recipe, &edit, err);
    if (status != WFX_OK)
        return status;
    if (wfx_chain_glide(live->newest->chain, &edit))
        return adopt(live, recipe, WFX_OK);
    live->editing = true;
    status = wfx_live_load(live, recipe, err);
    live->editing = false;
    return status;
}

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

wfx_status wfx_live_open(wfx_recipe *recipe, const wfx_live_options *options, bool one_backend,
                         wfx_live **out, wfx_error *err)
{
    *out = NULL;
    wfx_live *live = calloc(1, sizeof *live);
    if (!live) {
        wfx_recipe_destroy(recipe);
        return wfx_out_of_memory(err);
    }
    live->options = *options;
    live->ceiling = options->transparent ? FLT_MAX : 1;
    live->one_backend = one_backend;
    live->piece_frames = options->timing.callback_frames;
    wfx_ramp_init(&live->bypass, 0, options->fade_frames);
    wfx_ramp_init(&live->master, 1, options->fade_frames);

    const wfx_status status = wfx_live_load(live, recipe, err);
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
        live->editing = true;
        status = change_to(live, live->recipe, err);
        live->editing = false;
    }
    if (status == WFX_OK && (live->options.starts_with_input || live->options.transparent))
        wfx_ramp_init(&live->newest->send, 1, live->options.fade_frames);
    if (status == WFX_OK && live->options.starts_with_input) {
        wfx_ramp_init(&live->master, 0, live->options.fade_frames);
        wfx_ramp_aim(&live->master, 1);
    }
    return status;
}

wfx_status wfx_live_create(wfx_recipe *recipe, const wfx_live_options *options, wfx_live **out,
                           wfx_error *err)
{
    wfx_status status = wfx_live_open(recipe, options, false, out, err);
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

void wfx_live_bypass(wfx_live *live, bool bypass)
{
    wfx_ramp_aim(&live->bypass, bypass);
}

void wfx_live_fade_out(wfx_live *live)
{
    wfx_ramp_aim(&live->master, 0);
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
    if (change_to(live, live->recipe, &err) == WFX_OK)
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
        free_if_idle(seat);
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
        free_seat(seat);
    wfx_live_pair_destroy(live->pair);
    wfx_node_destroy(live->dry_delay);
    wfx_memory_release(live->clean.f32);
    wfx_memory_release(live->dry.f32);
    wfx_recipe_destroy(live->recipe);
    free(live);
}

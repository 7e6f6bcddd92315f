/* Changing what a wfx_live plays: a new voice is built on the main thread, seated and cued. */
#include "host/engine/live_state.h"

/* Each ringing chain costs as much as a playing one, so older tails than these are faded out. */
enum { MAX_RINGING = 2 };

void wfx_seat_free(wfx_seat *seat)
{
    wfx_voice_destroy(seat->voice);
    seat->voice = NULL;
    seat->state = WFX_SEAT_FREE;
}

/* Freeing a voice waits for its workers, and one of them may be held by a device that hangs. */
void wfx_seat_free_if_idle(wfx_seat *seat)
{
    if (seat->state == WFX_SEAT_ENDED && wfx_chain_backlog(seat->voice->chain) == 0)
        wfx_seat_free(seat);
}

static wfx_seat *find_seat(wfx_live *live)
{
    wfx_seat *found = NULL;
    for (wfx_seat *seat = live->seats; seat < live->seats + WFX_SEATS; seat++) {
        wfx_seat_free_if_idle(seat);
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
        wfx_seat_free(unheard);
        live->voices_made--;
    }
    seat->voice = live->newest = voice;
    seat->number = live->voices_made++;
    seat->state = WFX_SEAT_TAKEN;
    live->cued = seat;

    for (wfx_seat *old = live->seats; old < live->seats + WFX_SEATS; old++)
        if (old->voice && old->number + MAX_RINGING < seat->number)
            wfx_fader_aim(&old->voice->level, 0);

    if (wfx_live_is_bypassed(live) && wfx_is_crossover(voice->chain)) {
        wfx_fader_aim(&live->bypass, 0);
        wfx_tell(live->options.listener, WFX_WARNING, "bypass off: " WFX_CROSSOVER_RISK);
    }
}

static wfx_status check_successor(const wfx_live *live, const wfx_voice *voice, wfx_error *err)
{
    const wfx_plan *plan = wfx_chain_plan(voice->chain);
    const uint64_t latency = live->dry_delay->latency_frames;
    if (plan->latency_frames > latency)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the new chain adds %llu frames of latency, and it is fixed at %llu while "
                        "playing; restart with it. If an IR is the cause, one at %u Hz adds none",
                        (unsigned long long)plan->latency_frames, (unsigned long long)latency,
                        live->options.input.rate_hz);
    if (plan->outputs != live->outputs && plan->outputs != 1)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the new chain has %u outputs, and they are fixed at %u while playing; "
                        "restart to change that",
                        plan->outputs, live->outputs);

    const wfx_chain *old = live->newest->chain;
    if (!wfx_crossover_allows(old, voice->chain))
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "the new chain does not split the sound as the old one does: " WFX_CROSSOVER_RISK
            "; if there are none, restart with the new chain");
    if (live->is_side && !wfx_crossover_allows(voice->chain, old))
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "the new chain splits the sound and the other side does not: " WFX_CROSSOVER_RISK
            "; restart with two such chains");
    return wfx_crossover_check_dry(old, voice->spec, err);
}

/* A fader may build a chain many times a second, and its effects have said their notes before. */
static void relay(void *context, wfx_severity severity, const char *line)
{
    const wfx_live *live = context;
    if (severity == WFX_WARNING || !live->hides_notes)
        wfx_tell(live->options.listener, severity, "%s", line);
}

static wfx_status make_voice(wfx_live *live, const wfx_graph_spec *spec, wfx_voice **out,
                             wfx_error *err)
{
    const wfx_live_options *own = &live->options;
    wfx_timing timing = own->timing;
    wfx_chain_options options = {.input = own->input,
                                 .layout = own->layout,
                                 .backend = own->backend,
                                 .gpu_index = own->gpu_index,
                                 .threads = own->threads,
                                 .listener = {relay, live},
                                 .timing = &timing,
                                 .opened = live->newest ? NULL : own->opened};
    if (live->dry_delay) {
        timing.budget_frames = (uint32_t)live->dry_delay->latency_frames;
        options.fills_budget = true;
    }
    wfx_graph_spec *copy;
    const wfx_status status = wfx_spec_copy(spec, &copy, err);
    if (status == WFX_OK && live->is_side)
        wfx_entries_forget_backends(copy->first);
    return status == WFX_OK ? wfx_voice_create(copy, &options, own->fade_frames, out, err) : status;
}

wfx_status wfx_live_change_to(wfx_live *live, const wfx_graph_spec *spec, wfx_error *err)
{
    wfx_seat *seat = find_seat(live);
    if (!seat)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "too many earlier chains are still fading out; try again in a moment");
    wfx_voice *voice = NULL;
    wfx_status status = make_voice(live, spec, &voice, err);
    if (status == WFX_OK)
        status = wfx_crossover_check_bypass(voice->chain, err);
    if (status == WFX_OK && live->dry_delay)
        status = check_successor(live, voice, err);
    if (status == WFX_OK)
        cue(live, seat, voice);
    else
        wfx_voice_destroy(voice);
    return status;
}

static wfx_status adopt(wfx_live *live, wfx_graph_spec *spec, wfx_status status)
{
    wfx_spec_destroy(status == WFX_OK ? live->spec : spec);
    if (status == WFX_OK)
        live->spec = spec;
    live->changes += status == WFX_OK;
    return status;
}

wfx_status wfx_live_load(wfx_live *live, wfx_graph_spec *spec, wfx_error *err)
{
    return adopt(live, spec, wfx_live_change_to(live, spec, err));
}

wfx_status wfx_live_set(wfx_live *live, const char *assignment, wfx_error *err)
{
    wfx_graph_spec *spec;
    wfx_edit edit;
    wfx_status status = wfx_spec_edit(live->spec, assignment, &spec, err);
    if (status != WFX_OK)
        return status;
    status = wfx_crossover_check_dry(live->newest->chain, spec, err);
    if (status != WFX_OK)
        return adopt(live, spec, status);
    const bool glided = wfx_spec_parse_edit(spec, assignment, &edit, err) == WFX_OK &&
                        wfx_chain_glide(live->newest->chain, &edit);
    wfx_value_clear(&edit.value);
    if (glided)
        return adopt(live, spec, status);
    live->hides_notes = true;
    status = wfx_live_load(live, spec, err);
    live->hides_notes = false;
    return status;
}

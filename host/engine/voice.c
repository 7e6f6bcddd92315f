#include "host/engine/voice.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/engine/tail.h"

/* A deferred stage restarts only after a miss that is well beyond this. */
enum { SHORT_MISS_MS = 200 };

static wfx_status start(wfx_voice *voice, const wfx_chain_options *options, wfx_error *err)
{
    const wfx_status status = wfx_chain_create(voice->spec, options, &voice->chain, err);
    if (status != WFX_OK)
        return status;
    const wfx_plan *plan = wfx_chain_plan(voice->chain);
    voice->in = wfx_memory_bus(WFX_DOMAIN_F32, options->input.channels, plan->block_frames);
    voice->out = wfx_memory_bus(WFX_DOMAIN_F32, plan->outputs, plan->block_frames);
    if (wfx_crossover_recovery(voice->chain, &voice->recovery)) {
        voice->short_miss_frames = options->input.rate_hz * SHORT_MISS_MS / 1000;
        voice->unmuted = wfx_memory_bus(WFX_DOMAIN_F32, plan->outputs, plan->block_frames);
        if (!voice->unmuted.f32 ||
            !wfx_concealer_init(&voice->mute, plan->outputs, options->input.rate_hz))
            return wfx_out_of_memory(err);
    }
    return voice->in.f32 && voice->out.f32 ? wfx_chain_start(voice->chain, err)
                                           : wfx_out_of_memory(err);
}

wfx_status wfx_voice_create(wfx_graph_spec *spec, const wfx_chain_options *options,
                            uint32_t fade_frames, wfx_voice **out, wfx_error *err)
{
    *out = NULL;
    wfx_voice *voice = calloc(1, sizeof *voice);
    if (!voice) {
        wfx_spec_destroy(spec);
        return wfx_out_of_memory(err);
    }
    voice->spec = spec;
    voice->gap_frames = (uint64_t)WFX_TAIL_GAP_SECONDS * options->input.rate_hz;
    wfx_fader_init(&voice->send, 0, fade_frames);
    wfx_fader_init(&voice->level, 1, fade_frames);

    const wfx_status status = start(voice, options, err);
    if (status == WFX_OK)
        *out = voice;
    else
        wfx_voice_destroy(voice);
    return status;
}

static wfx_bus send(wfx_voice *voice, wfx_bus in, uint32_t frames)
{
    const bool moves = wfx_fader_moves(&voice->send);
    voice->unfed_frames = moves || voice->send.end != 0 ? 0 : voice->unfed_frames + frames;
    if (!moves && voice->send.end == 1)
        return in;

    for (size_t channel = 0; channel < in.channels; channel++)
        for (uint32_t i = 0; i < frames; i++)
            wfx_bus_f32(voice->in, channel)[i] =
                (float)wfx_fader_at(&voice->send, i) * wfx_bus_f32(in, channel)[i];
    wfx_fader_advance(&voice->send, frames);
    return voice->in;
}

static void add_to(wfx_voice *voice, wfx_bus out, uint32_t frames)
{
    const bool moves = wfx_fader_moves(&voice->level);
    const float level = (float)voice->level.end;
    for (size_t channel = 0; channel < out.channels; channel++) {
        const float *restrict from = wfx_bus_f32(voice->out, voice->out.channels > 1 ? channel : 0);
        float *restrict to = wfx_bus_f32(out, channel);
        for (uint32_t i = 0; i < frames; i++)
            to[i] += (moves ? (float)wfx_fader_at(&voice->level, i) : level) * from[i];
    }
    wfx_fader_advance(&voice->level, frames);
}

/* Fades a tail of unknown length out once it has fallen silent, or has reached its cap. */
static void follow_tail(wfx_voice *voice, wfx_bus sound, uint32_t frames)
{
    const wfx_plan *plan = wfx_chain_plan(voice->chain);
    const uint64_t cap_frames = plan->latency_frames + plan->tail_frames;
    if (!plan->unknown_tail_frames || voice->unfed_frames <= cap_frames - plan->unknown_tail_frames)
        return;
    voice->quiet_frames = wfx_bus_sounds(sound, frames) ? 0 : voice->quiet_frames + frames;
    if (voice->quiet_frames >= voice->gap_frames || voice->unfed_frames >= cap_frames)
        wfx_fader_aim(&voice->level, 0);
}

/* Overwrites `sound` with a crossover's output, which is muted until its filters are whole. */
static void mute_while_incomplete(wfx_voice *voice, wfx_bus sound, uint32_t frames)
{
    const wfx_health *health = wfx_chain_health(voice->chain);
    const wfx_loss loss = health->loss;
    voice->late_frames = health->late ? voice->late_frames + frames : 0;
    if (health->late || loss == WFX_LOSS_MUTED) {
        const bool restarts =
            loss != WFX_LOSS_NONE || voice->late_frames > voice->short_miss_frames;
        const uint64_t wrong_frames =
            restarts ? voice->recovery.restart_frames : voice->recovery.late_frames;
        /* The stage fades in for as long as the mute does. */
        voice->mute_frames =
            wfx_max(voice->mute_frames, frames + wrong_frames + voice->mute.fade_frames);
    }
    wfx_bus_clear(sound, frames);
    if (voice->mute_frames)
        wfx_concealer_miss(&voice->mute, sound, frames);
    else
        wfx_concealer_play(&voice->mute, sound, voice->unmuted, frames);
    voice->mute_frames -= wfx_min(voice->mute_frames, frames);
}

bool wfx_voice_play(wfx_voice *voice, wfx_bus in, wfx_bus out, uint32_t frames, bool first)
{
    wfx_health *health = wfx_chain_health(voice->chain);
    wfx_error never; /* live nodes conceal their failures */
    health->late = false;
    const bool direct = first && voice->out.channels == out.channels &&
                        !wfx_fader_moves(&voice->level) && voice->level.end == 1;
    const wfx_bus sound = direct ? out : voice->out;
    const bool may_mute = voice->unmuted.f32 != NULL;
    wfx_chain_process(voice->chain, send(voice, in, frames), may_mute ? voice->unmuted : sound,
                      frames, &never);
    if (may_mute)
        mute_while_incomplete(voice, sound, frames);
    follow_tail(voice, sound, frames);
    if (first && !direct)
        wfx_bus_clear(out, frames);
    if (!direct)
        add_to(voice, out, frames);
    return !health->late;
}

bool wfx_voice_has_ended(const wfx_voice *voice)
{
    const wfx_plan *plan = wfx_chain_plan(voice->chain);
    /* The ringing that a resampled response has beyond its stated tail is shorter than this. */
    const uint64_t margin_frames = 4096;
    return voice->unfed_frames > plan->tail_frames + plan->latency_frames + margin_frames ||
           (voice->level.end == 0 && voice->level.frames_left == 0);
}

void wfx_voice_destroy(wfx_voice *voice)
{
    if (!voice)
        return;
    wfx_chain_destroy(voice->chain);
    wfx_spec_destroy(voice->spec);
    wfx_memory_release(voice->in.f32);
    wfx_memory_release(voice->out.f32);
    wfx_memory_release(voice->unmuted.f32);
    free(voice->mute.channels);
    free(voice);
}

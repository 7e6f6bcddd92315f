#include "host/engine/voice.h"

#include <stdlib.h>

#include "host/base/memory.h"
#include "host/engine/tail.h"

static wfx_status start(wfx_voice *voice, const wfx_chain_options *options, wfx_error *err)
{
    const wfx_status status = wfx_chain_create(voice->recipe, options, &voice->chain, err);
    if (status != WFX_OK)
        return status;
    const wfx_plan *plan = wfx_chain_plan(voice->chain);
    voice->in = wfx_memory_bus(WFX_DOMAIN_F32, options->input.channels, plan->block_frames);
    voice->out = wfx_memory_bus(WFX_DOMAIN_F32, plan->outputs, plan->block_frames);
    return voice->in.f32 && voice->out.f32 ? wfx_chain_start(voice->chain, err)
                                           : wfx_out_of_memory(err);
}

wfx_status wfx_voice_create(wfx_recipe *recipe, const wfx_chain_options *options,
                            uint32_t fade_frames, wfx_voice **out, wfx_error *err)
{
    *out = NULL;
    wfx_voice *voice = calloc(1, sizeof *voice);
    if (!voice) {
        wfx_recipe_destroy(recipe);
        return wfx_out_of_memory(err);
    }
    voice->recipe = recipe;
    voice->gap_frames = (uint64_t)WFX_TAIL_GAP_SECONDS * options->input.rate_hz;
    wfx_ramp_init(&voice->send, 0, fade_frames);
    wfx_ramp_init(&voice->level, 1, fade_frames);

    const wfx_status status = start(voice, options, err);
    if (status == WFX_OK)
        *out = voice;
    else
        wfx_voice_destroy(voice);
    return status;
}

static wfx_bus send(wfx_voice *voice, wfx_bus in, uint32_t frames)
{
    const bool moves = wfx_ramp_moves(&voice->send);
    voice->unfed_frames = moves || voice->send.end != 0 ? 0 : voice->unfed_frames + frames;
    if (!moves && voice->send.end == 1)
        return in;

    for (size_t channel = 0; channel < in.channels; channel++)
        for (uint32_t i = 0; i < frames; i++)
            wfx_bus_f32(voice->in, channel)[i] =
                (float)wfx_ramp_at(&voice->send, i) * wfx_bus_f32(in, channel)[i];
    wfx_ramp_advance(&voice->send, frames);
    return voice->in;
}

static void add_to(wfx_voice *voice, wfx_bus out, uint32_t frames)
{
    const bool moves = wfx_ramp_moves(&voice->level);
    const float level = (float)voice->level.end;
    for (size_t channel = 0; channel < out.channels; channel++) {
        const float *restrict from = wfx_bus_f32(voice->out, voice->out.channels > 1 ? channel : 0);
        float *restrict to = wfx_bus_f32(out, channel);
        for (uint32_t i = 0; i < frames; i++)
            to[i] += (moves ? (float)wfx_ramp_at(&voice->level, i) : level) * from[i];
    }
    wfx_ramp_advance(&voice->level, frames);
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
        wfx_ramp_aim(&voice->level, 0);
}

bool wfx_voice_play(wfx_voice *voice, wfx_bus in, wfx_bus out, uint32_t frames, bool first)
{
    wfx_health *health = wfx_chain_health(voice->chain);
    wfx_error never; /* live nodes conceal their failures */
    health->late = false;
    const bool direct = first && voice->out.channels == out.channels &&
                        !wfx_ramp_moves(&voice->level) && voice->level.end == 1;
    const wfx_bus sound = direct ? out : voice->out;
    wfx_chain_process(voice->chain, send(voice, in, frames), sound, frames, &never);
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
    wfx_recipe_destroy(voice->recipe);
    wfx_memory_release(voice->in.f32);
    wfx_memory_release(voice->out.f32);
    free(voice);
}

/* The callback's half of a wfx_live. */
#include <float.h>
#include <math.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/denormals.h"
#include "host/base/memory.h"
#include "host/engine/live_state.h"

/* One NaN would otherwise silence a convolver for the length of its response. */
static wfx_bus clean_input(wfx_live *live, wfx_bus in, uint32_t frames)
{
    bool clean = true;
    for (size_t channel = 0; channel < in.channels && clean; channel++)
        clean = live->mix->peak(wfx_bus_f32(in, channel), frames) <= FLT_MAX;
    if (clean)
        return in;

    uint64_t replaced = 0;
    for (size_t channel = 0; channel < in.channels; channel++) {
        for (size_t i = 0; i < frames; i++) {
            const float sample = wfx_bus_f32(in, channel)[i];
            wfx_bus_f32(live->clean, channel)[i] = isfinite(sample) ? sample : 0;
            replaced += isfinite(sample) ? 0u : 1u;
        }
    }
    live->not_finite += replaced;
    return live->clean;
}

static void clamp_output(wfx_live *live, wfx_bus out, uint32_t frames, float limit)
{
    for (size_t channel = 0; channel < out.channels; channel++) {
        float *samples = wfx_bus_f32(out, channel);
        if (live->mix->peak(samples, frames) <= limit)
            continue;
        for (size_t i = 0; i < frames; i++) {
            if (!isfinite(samples[i])) {
                samples[i] = 0;
                live->not_finite++;
            } else if (fabsf(samples[i]) > limit) {
                samples[i] = copysignf(limit, samples[i]);
                live->clipped++;
            }
        }
    }
}

/* The two sends always add up to 1, so a change waits until the last one is complete. */
static void take_cue(wfx_live *live)
{
    if (!live->cued || (live->lead && live->lead->voice->send.frames_left > 0))
        return;
    wfx_seat *seat = atomic_exchange(&live->cued, NULL);
    if (!seat)
        return;
    if (live->lead)
        wfx_fader_aim(&live->lead->voice->send, 0);
    wfx_fader_aim(&seat->voice->send, 1);
    seat->sounding = true;
    live->lead = seat;
}

/* A voice that was planned for shorter callbacks takes this one in pieces. */
static bool play_voice(wfx_voice *voice, wfx_bus in, wfx_bus out, uint32_t frames, bool first)
{
    const uint32_t most = wfx_chain_plan(voice->chain)->block_frames;
    bool on_time = true;
    for (uint32_t done = 0; done < frames; done += most)
        on_time &= wfx_voice_play(voice, wfx_bus_skip(in, done), wfx_bus_skip(out, done),
                                  (uint32_t)wfx_min(frames - done, most), first);
    return on_time;
}

static bool play_voices(wfx_live *live, wfx_bus in, wfx_bus out, uint32_t frames)
{
    bool on_time = true, first = true;
    for (wfx_seat *seat = live->seats; seat < live->seats + WFX_SEATS; seat++) {
        if (!seat->sounding)
            continue;
        on_time &= play_voice(seat->voice, in, out, frames, first);
        first = false;
        if (seat != live->lead && wfx_voice_has_ended(seat->voice)) {
            seat->sounding = false;
            seat->state = WFX_SEAT_ENDED;
        }
    }
    if (first)
        wfx_bus_clear(out, frames);
    return on_time;
}

static wfx_bus bus_of_side(const wfx_live_pair *pair, size_t side)
{
    wfx_bus bus = pair->both;
    bus.channels /= 2;
    bus.f32 = wfx_bus_f32(pair->both, side * bus.channels);
    return bus;
}

/* What does not fit goes unmeasured, on both sides alike. */
static void tap_sides(wfx_live_pair *pair, uint32_t frames)
{
    for (size_t done = 0; done < frames;) {
        const wfx_ring_region room = wfx_audio_ring_writable(&pair->tap, frames - done);
        if (room.frames == 0)
            return;
        for (size_t channel = 0; channel < pair->both.channels; channel++)
            memcpy(wfx_bus_f32(room.bus, channel), wfx_bus_f32(pair->both, channel) + done,
                   room.frames * sizeof(float));
        wfx_audio_ring_put(&pair->tap, room.frames);
        done += room.frames;
    }
}

/* The shares add up to 1, and not their squares, since the sides are often nearly the same. */
static void mix_sides(wfx_live_pair *pair, wfx_bus out, uint32_t frames)
{
    wfx_fader_moves(&pair->share_of_b);
    wfx_fader_moves(&pair->gains[0]);
    wfx_fader_moves(&pair->gains[1]);
    for (size_t channel = 0; channel < out.channels; channel++) {
        const float *a = wfx_bus_f32(bus_of_side(pair, 0), channel);
        const float *b = wfx_bus_f32(bus_of_side(pair, 1), channel);
        float *samples = wfx_bus_f32(out, channel);
        for (uint32_t i = 0; i < frames; i++) {
            const double share = wfx_fader_at(&pair->share_of_b, i);
            samples[i] = (float)((1 - share) * wfx_fader_at(&pair->gains[0], i) * a[i] +
                                 share * wfx_fader_at(&pair->gains[1], i) * b[i]);
        }
    }
    wfx_fader_advance(&pair->share_of_b, frames);
    wfx_fader_advance(&pair->gains[0], frames);
    wfx_fader_advance(&pair->gains[1], frames);
}

static bool play_sides(wfx_live *live, wfx_bus in, wfx_bus out, uint32_t frames)
{
    wfx_live_pair *pair = live->pair;
    bool on_time = true;
    for (size_t side = 0; side < 2; side++) {
        if (!play_voices(pair->sides[side], in, bus_of_side(pair, side), frames)) {
            pair->late_blocks[side]++;
            on_time = false;
        }
    }
    /* A NaN would come through a share of 0, and stay in the meters. */
    clamp_output(live, pair->both, frames, FLT_MAX);
    tap_sides(pair, frames);
    mix_sides(pair, out, frames);
    return on_time;
}

/* The dry sound is delayed only while it is wanted, since a callback of thousands of channels
 * feels every copy. It has no fade-in of its own, so a bypass waits until it has arrived. */
static bool delay_dry(wfx_live *live, wfx_bus *sound, uint32_t frames)
{
    if (!wfx_fader_moves(&live->bypass) && live->bypass.end == 0) {
        live->dry_frames = 0;
        return false;
    }
    const uint64_t latency_frames = live->dry_delay->latency_frames;
    if (latency_frames > 0) {
        wfx_error never; /* only a GPU's nodes fail */
        wfx_node_process(live->dry_delay, *sound, live->dry, frames, &never);
        *sound = live->dry;
    }
    const bool arrived = live->dry_frames >= latency_frames;
    live->dry_frames += frames;
    return arrived;
}

/* The inputs that have no output of their own are shared among all, at a gain that cannot clip. */
static wfx_bus mix_dry_down(wfx_live *live, wfx_bus in, uint32_t frames)
{
    const uint32_t outputs = live->outputs;
    for (uint32_t i = 0; i < frames; i++) {
        double rest = 0;
        for (size_t channel = outputs; channel < in.channels; channel++)
            rest += wfx_bus_f32(in, channel)[i];
        for (size_t channel = 0; channel < outputs; channel++)
            wfx_bus_f32(live->dry, channel)[i] =
                (float)(((double)outputs * wfx_bus_f32(in, channel)[i] + rest) / in.channels);
    }
    return live->dry;
}

static void bypass_and_fade(wfx_live *live, wfx_bus in, wfx_bus out, uint32_t frames)
{
    const bool bypassing = delay_dry(live, &in, frames);
    const bool fading = wfx_fader_moves(&live->master) || live->master.end != 1;
    if (!bypassing && !fading)
        return;
    if (bypassing && in.channels > out.channels)
        in = mix_dry_down(live, in, frames);

    for (size_t channel = 0; channel < out.channels; channel++) {
        const float *dry = wfx_bus_f32(in, channel % in.channels);
        float *samples = wfx_bus_f32(out, channel);
        for (uint32_t i = 0; i < frames; i++) {
            const double share = bypassing ? wfx_fader_at(&live->bypass, i) : 0;
            samples[i] = (float)(wfx_fader_at(&live->master, i) *
                                 (share * dry[i] + (1 - share) * samples[i]));
        }
    }
    wfx_fader_advance(&live->bypass, bypassing ? frames : 0);
    wfx_fader_advance(&live->master, frames);
    live->silent = live->master.end == 0 && live->master.frames_left == 0;
}

static void keep_count(wfx_live *live, uint32_t frames, bool late)
{
    if (frames > live->longest_callback)
        live->longest_callback = frames;
    if (live->piece_frames % frames != 0)
        live->uneven = true;
    if (late) {
        live->late_blocks++;
        live->misses += !live->was_late;
    }
    live->was_late = late;
    live->frames += frames;
}

void wfx_live_process(wfx_live *live, wfx_bus in, wfx_bus out, uint32_t frames)
{
    if (frames == 0)
        return;
    const uint32_t float_mode = wfx_flush_denormals();
    in.channels = live->clean.channels;
    out.channels = live->outputs;
    take_cue(live);
    if (live->pair)
        take_cue(live->pair->sides[1]);

    bool on_time = true;
    for (uint32_t done = 0, count; done < frames; done += count) {
        count = (uint32_t)wfx_min(frames - done, live->piece_frames);
        const wfx_bus from = clean_input(live, wfx_bus_skip(in, done), count);
        const wfx_bus to = wfx_bus_skip(out, done);
        on_time &=
            live->pair ? play_sides(live, from, to, count) : play_voices(live, from, to, count);
        bypass_and_fade(live, from, to, count);
        clamp_output(live, to, count, live->ceiling);
    }
    keep_count(live, frames, !on_time);
    wfx_set_float_mode(float_mode);
}

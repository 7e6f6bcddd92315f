#include "host/run/concealer.h"

#include <float.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "kernels/cpu/mix.h"
#include "kernels/cpu/simd.h"

enum { FADE_MS = 5, RUN_FRAMES = 64, RUN_CHANNELS = 32 };

bool wfx_concealer_init(wfx_concealer *self, uint32_t channels, uint32_t rate_hz, bool adds)
{
    const uint32_t frames = rate_hz * FADE_MS / 1000;
    *self = (wfx_concealer){.kernels = WFX_SIMD_PICK(wfx_bus),
                            .adds = adds,
                            .channels = calloc(channels, sizeof *self->channels),
                            .fade_frames = frames,
                            .decayed_frames = frames,
                            .risen_frames = frames};
    return self->channels != NULL;
}

/* An S-curve, since a corner at either end would be a faint click of its own. */
float wfx_concealer_rise(const wfx_concealer *self, uint64_t frames)
{
    const float x = frames < self->fade_frames ? (float)frames / (float)self->fade_frames : 1;
    return x * x * (3 - 2 * x);
}

static uint32_t advance(const wfx_concealer *self, uint32_t done, size_t frames)
{
    return done + frames < self->fade_frames ? done + (uint32_t)frames : self->fade_frames;
}

/* `sound` is NULL while the stage is absent. All channels share the two gains. */
static void add_fading(wfx_concealer *self, wfx_bus out, const wfx_bus *sound, size_t frames)
{
    for (size_t done = 0; done < frames; done += RUN_FRAMES) {
        const size_t count = wfx_min(frames - done, RUN_FRAMES);
        float left[RUN_FRAMES], risen[RUN_FRAMES], sum[RUN_FRAMES];
        for (size_t i = 0; i < count; i++) {
            left[i] = 1 - wfx_concealer_rise(self, self->decayed_frames + done + i + 1);
            risen[i] = wfx_concealer_rise(self, self->risen_frames + done + i + 1);
        }
        for (size_t channel = 0; channel < out.channels; channel++) {
            const float held = self->channels[channel].held;
            for (size_t i = 0; i < count; i++)
                sum[i] = left[i] * held;
            /* A held sample may be NaN or infinite, which a gain of 0 would not silence. */
            for (size_t i = count; i > 0 && left[i - 1] <= 0; i--)
                sum[i - 1] = 0;
            for (size_t i = 0; sound && i < count; i++)
                sum[i] += risen[i] * wfx_bus_f32(*sound, channel)[done + i];
            WFX_SIMD_PICK(wfx_mix)->add(wfx_bus_f32(out, channel) + done, sum, count);
            self->channels[channel].last = sum[count - 1];
        }
    }
}

/* A few channels at a time, so that a wide bus is read from memory only once. */
static bool play_steadily(wfx_concealer *self, wfx_bus out, wfx_bus sound, size_t frames)
{
    bool is_finite = !self->adds;
    for (size_t first = 0; first < out.channels; first += RUN_CHANNELS) {
        const uint32_t count = (uint32_t)wfx_min(out.channels - first, RUN_CHANNELS);
        const wfx_bus to = wfx_bus_slice(out, first, count),
                      from = wfx_bus_slice(sound, first, count);
        (self->adds ? self->kernels->add : self->kernels->copy)(to, from, frames);
        is_finite = is_finite && self->kernels->peak(from, frames) <= FLT_MAX;
        for (size_t i = 0; i < count; i++)
            self->channels[first + i].last = wfx_bus_f32(from, i)[frames - 1];
    }
    return is_finite;
}

bool wfx_concealer_play(wfx_concealer *self, wfx_bus out, wfx_bus sound, size_t frames)
{
    if (self->decayed_frames == self->fade_frames && self->risen_frames == self->fade_frames)
        return play_steadily(self, out, sound, frames);
    if (!self->adds)
        wfx_bus_clear(out, frames);
    add_fading(self, out, &sound, frames);
    self->absent = false;
    self->decayed_frames = advance(self, self->decayed_frames, frames);
    self->risen_frames = advance(self, self->risen_frames, frames);
    return false;
}

void wfx_concealer_miss(wfx_concealer *self, wfx_bus out, size_t frames)
{
    if (!self->absent) {
        for (size_t i = 0; i < out.channels; i++)
            self->channels[i].held = self->channels[i].last;
        self->absent = true;
        self->decayed_frames = self->risen_frames = 0;
    }
    if (!self->adds)
        wfx_bus_clear(out, frames);
    if (self->decayed_frames < self->fade_frames)
        add_fading(self, out, NULL, frames);
    self->decayed_frames = advance(self, self->decayed_frames, frames);
}

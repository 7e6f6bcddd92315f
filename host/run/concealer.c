#include "host/run/concealer.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "kernels/cpu/mix.h"
#include "kernels/cpu/simd.h"

enum { FADE_MS = 5, RUN_FRAMES = 64 };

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

void wfx_concealer_play(wfx_concealer *self, wfx_bus out, wfx_bus sound, size_t frames)
{
    const bool steady =
        self->decayed_frames == self->fade_frames && self->risen_frames == self->fade_frames;
    if (steady) {
        (self->adds ? self->kernels->add : self->kernels->copy)(out, sound, frames);
        for (size_t i = 0; i < out.channels; i++)
            self->channels[i].last = wfx_bus_f32(sound, i)[frames - 1];
    } else {
        if (!self->adds)
            wfx_bus_clear(out, frames);
        add_fading(self, out, &sound, frames);
    }
    self->absent = false;
    self->decayed_frames = advance(self, self->decayed_frames, frames);
    self->risen_frames = advance(self, self->risen_frames, frames);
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

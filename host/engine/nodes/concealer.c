#include "host/engine/nodes/concealer.h"

#include <stdlib.h>

enum { FADE_MS = 5 };

bool wfx_concealer_init(wfx_concealer *self, uint32_t channels, uint32_t rate_hz)
{
    const uint32_t frames = rate_hz * FADE_MS / 1000;
    *self =
        (wfx_concealer){calloc(channels, sizeof *self->channels), frames, frames, frames, false};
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

/* `sound` is NULL while the stage is absent. */
static void add_fading(const wfx_concealer *self, struct wfx_concealed_channel *channel, float *out,
                       const float *sound, size_t frames)
{
    for (size_t i = 0; i < frames; i++) {
        const float left = 1 - wfx_concealer_rise(self, self->decayed_frames + i + 1);
        channel->last = left > 0 ? left * channel->held : 0;
        if (sound)
            channel->last += wfx_concealer_rise(self, self->risen_frames + i + 1) * sound[i];
        out[i] += channel->last;
    }
}

static void add_plain(float *restrict out, const float *restrict sound, size_t frames)
{
    for (size_t i = 0; i < frames; i++)
        out[i] += sound[i];
}

void wfx_concealer_play(wfx_concealer *self, wfx_bus out, wfx_bus sound, size_t frames)
{
    const bool steady =
        self->decayed_frames == self->fade_frames && self->risen_frames == self->fade_frames;
    for (size_t i = 0; i < out.channels; i++) {
        if (steady) {
            add_plain(wfx_bus_f32(out, i), wfx_bus_f32(sound, i), frames);
            self->channels[i].last = wfx_bus_f32(sound, i)[frames - 1];
        } else {
            add_fading(self, &self->channels[i], wfx_bus_f32(out, i), wfx_bus_f32(sound, i),
                       frames);
        }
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
    for (size_t i = 0; i < out.channels && self->decayed_frames < self->fade_frames; i++)
        add_fading(self, &self->channels[i], wfx_bus_f32(out, i), NULL, frames);
    self->decayed_frames = advance(self, self->decayed_frames, frames);
}

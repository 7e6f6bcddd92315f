/* A noise gate. A sample that reaches the threshold opens it, and each that reaches a lower one
 * keeps it open for the hold. The gain follows, by the attack or the release. */
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/common/dynamics_settings.h"

enum { THRESHOLD, HYSTERESIS, RANGE, ATTACK, HOLD, RELEASE, PARAM_COUNT };
enum { CHUNK_FRAMES = 256, FRAME_FLOPS = 200, SAMPLE_FLOPS = 20 };

/* Half a cycle of 50 Hz. Even with no hold, it stays open while a wave crosses zero. */
enum { DETECTOR_MS = 10 };

static const wfx_param params[PARAM_COUNT] = {
    [THRESHOLD] = {"threshold", "the peak level at which it opens", WFX_GLIDING_DB, .min = -100,
                   .max = 0, .fallback = "-45dB"},
    [HYSTERESIS] = {"hysteresis", "how far below the threshold it closes", WFX_GLIDING_DB,
                    .max = 40, .fallback = "6dB"},
    [RANGE] = {"range", "how far it turns down when closed", WFX_GLIDING_DB, .max = 120,
               .fallback = "80dB"},
    [ATTACK] = {"attack", "time constant of opening", WFX_GLIDING_MS, .min = 0.01, .max = 1000,
                .fallback = "0.5ms"},
    [HOLD] = {"hold", "how long it stays open after the sound", WFX_GLIDING_MS, .max = 10000,
              .fallback = "50ms"},
    [RELEASE] = {"release", "time constant of closing", WFX_GLIDING_MS, .min = 1, .max = 5000,
                 .fallback = "50ms"},
};

_Static_assert((int)PARAM_COUNT == WFX_DYNAMICS_SETTINGS, "every parameter glides");

typedef struct gate {
    wfx_dynamics_settings settings;
    bool is_open;
    uint32_t quiet_frames; /* since a sample last kept it open */
    double closure;        /* from 0, where the gain is 1, to 1, where it is the range's */
} gate;

/* Levels become linear factors, the hold time becomes frames, and a time constant becomes a
 * smoothing coefficient. */
static double setting(size_t param, double number, uint32_t rate_hz)
{
    if (param == ATTACK || param == RELEASE)
        return wfx_share_per_frame(number, rate_hz);
    if (param == HOLD)
        return round((number + DETECTOR_MS) * rate_hz / 1000);
    return pow(10, (param == THRESHOLD ? number : -number) / 20);
}

static wfx_status open_gate(const wfx_opening *opening, void **effect, wfx_shape *shape,
                            wfx_error *err)
{
    (void)shape;
    wfx_dynamics_settings *self = *effect = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = wfx_dynamics_settings_of(opening, setting);
    return WFX_OK;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    stage->flops_per_frame =
        FRAME_FLOPS + SAMPLE_FLOPS * ((const wfx_dynamics_settings *)effect)->end_detected;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    gate *self = state;
    self->is_open = false;
    self->quiet_frames = 0;
    self->closure = 1;
    return WFX_OK;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    (void)setup;
    gate *self = *state = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->settings = *(const wfx_dynamics_settings *)effect;
    return reset(self, err);
}

static wfx_status process_reference(void *state, wfx_bus in, wfx_bus out, uint32_t frames,
                                    wfx_error *err)
{
    (void)err;
    gate *self = state;
    for (uint32_t i = 0; i < frames; i++) {
        double settings[PARAM_COUNT];
        wfx_ramps_at(self->settings.ramps, PARAM_COUNT, i, settings);
        const double peak = wfx_dynamics_peak(&self->settings, in, i);

        if (peak >= settings[THRESHOLD])
            self->is_open = true;
        if (peak >= settings[THRESHOLD] * settings[HYSTERESIS])
            self->quiet_frames = 0;
        else if (++self->quiet_frames > settings[HOLD])
            self->is_open = false;

        if (self->is_open)
            self->closure -= settings[ATTACK] * self->closure;
        else
            self->closure += settings[RELEASE] * (1 - self->closure);

        const double gain = 1 - self->closure + self->closure * settings[RANGE];
        for (size_t channel = 0; channel < out.channels; channel++)
            wfx_bus_f64(out, channel)[i] = gain * wfx_bus_f64(in, channel)[i];
    }
    wfx_ramps_advance(self->settings.ramps, PARAM_COUNT, frames);
    return WFX_OK;
}

/* Turns peaks into gains. No branch depends on the wave, which would be mispredicted every cycle.
 */
static void find_gains(gate *self, float *levels, uint32_t frames)
{
    const uint32_t moving = wfx_ramps_frames_left(self->settings.ramps, PARAM_COUNT);
    double now[PARAM_COUNT] = {0}, closure = self->closure;
    uint32_t quiet_frames = self->quiet_frames;
    bool is_open = self->is_open;
    for (uint32_t i = 0; i < frames; i++) {
        if (i <= moving)
            wfx_ramps_at(self->settings.ramps, PARAM_COUNT, i, now);
        const uint32_t is_quiet = levels[i] < now[THRESHOLD] * now[HYSTERESIS];
        quiet_frames = (quiet_frames + 1) & -is_quiet;
        is_open = (levels[i] >= now[THRESHOLD]) | (is_open & (quiet_frames <= now[HOLD]));
        closure =
            is_open ? (1 - now[ATTACK]) * closure : (1 - now[RELEASE]) * closure + now[RELEASE];
        levels[i] = (float)(1 - (1 - now[RANGE]) * closure);
    }
    self->is_open = is_open;
    self->quiet_frames = quiet_frames;
    self->closure = closure;
    wfx_ramps_advance(self->settings.ramps, PARAM_COUNT, frames);
}

static wfx_status process_cpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    gate *self = state;
    for (size_t done = 0; done < frames; done += CHUNK_FRAMES) {
        const uint32_t count = (uint32_t)wfx_min(frames - done, CHUNK_FRAMES);
        float levels[CHUNK_FRAMES];
        wfx_loudest_samples(wfx_bus_skip(in, done), self->settings.first_detected,
                            self->settings.end_detected, count, levels);
        find_gains(self, levels, count);
        wfx_apply_gains(wfx_bus_skip(in, done), levels, count, wfx_bus_skip(out, done));
    }
    return WFX_OK;
}

static double reduction_db(const void *state)
{
    const gate *self = state;
    return 20 * log10(1 / (1 - (1 - wfx_ramp_at(&self->settings.ramps[RANGE], 0)) * self->closure));
}

static const wfx_path reference = {NULL, start, process_reference,
                                   free, reset, .glide = wfx_dynamics_glide};
static const wfx_path cpu = {plan, start, process_cpu, free, reset, .glide = wfx_dynamics_glide};

const wfx_descriptor wfx_effect_gate = {
    .name = "gate",
    .summary = "Turns the noise between sounds down, all channels together",
    .params = params,
    .param_count = PARAM_COUNT,
    .open = open_gate,
    .close = free,
    .reference = &reference,
    .cpu = &cpu,
    .has_sidechain = true,
    .reduction_db = reduction_db,
};

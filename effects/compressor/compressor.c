/* A feed-forward compressor. The loudest channel's level goes through the static curve, and the
 * reduction that it asks for is smoothed in dB: by the release as it falls, then by the attack. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/common/dynamics_settings.h"
#include "kernels/cpu/exp_log.h"
#include "kernels/cpu/simd.h"

enum { THRESHOLD, RATIO, KNEE, ATTACK, RELEASE, MAKEUP, PARAM_COUNT };
enum { CHUNK_FRAMES = 256, FRAME_FLOPS = 900, SAMPLE_FLOPS = 20 };

/* A sample of 200 dB or more is a fault, not sound. The detector ignores it, or its release would
 * mute what follows. */
#define FAULT_PEAK 1e10f

static const wfx_param params[PARAM_COUNT] = {
    [THRESHOLD] = {"threshold", "the peak level above which it compresses", WFX_GLIDING_DB,
                   .min = -80, .max = 0, .fallback = "-18dB"},
    [RATIO] = {"ratio", "dB in for each dB out, above the threshold", WFX_PARAM_NUMBER,
               .glides = true, .min = 1, .max = 100, .fallback = "4"},
    [KNEE] = {"knee", "width of the bend around the threshold", WFX_GLIDING_DB, .max = 40,
              .fallback = "6dB"},
    [ATTACK] = {"attack", "time constant of turning down", WFX_GLIDING_MS, .min = 0.01, .max = 1000,
                .fallback = "10ms"},
    [RELEASE] = {"release", "time constant of the recovery", WFX_GLIDING_MS, .min = 1, .max = 5000,
                 .fallback = "100ms"},
    [MAKEUP] = {"makeup", "gain after the compression", WFX_GLIDING_DB, .min = -24, .max = 48,
                .fallback = "0dB"},
};

_Static_assert((int)PARAM_COUNT == WFX_DYNAMICS_SETTINGS, "every parameter glides");

typedef struct compressor {
    wfx_dynamics_settings settings;
    const wfx_exp_log_kernels *exp_log;
    double released_db, reduction_db;
} compressor;

/* The ratio becomes dB of reduction per dB over, and a time constant becomes a smoothing
 * coefficient. */
static double setting(size_t param, double number, uint32_t rate_hz)
{
    if (param == ATTACK || param == RELEASE)
        return wfx_share_per_frame(number, rate_hz);
    return param == RATIO ? 1 - 1 / number : number;
}

static wfx_status open_compressor(const wfx_opening *opening, void **effect, wfx_shape *shape,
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

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    (void)setup;
    compressor *self = *state = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->settings = *(const wfx_dynamics_settings *)effect;
    self->exp_log = WFX_SIMD_PICK(wfx_exp_log);
    return WFX_OK;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    compressor *self = state;
    self->released_db = self->reduction_db = 0;
    return WFX_OK;
}

static double static_reduction_db(const double *settings, double level_db)
{
    const double over_db = level_db - settings[THRESHOLD], knee_db = settings[KNEE];
    if (over_db <= -knee_db / 2)
        return 0;
    if (over_db >= knee_db / 2)
        return settings[RATIO] * over_db;
    return settings[RATIO] * pow(over_db + knee_db / 2, 2) / (2 * knee_db);
}

static wfx_status process_reference(void *state, wfx_bus in, wfx_bus out, uint32_t frames,
                                    wfx_error *err)
{
    (void)err;
    compressor *self = state;
    for (uint32_t i = 0; i < frames; i++) {
        double settings[PARAM_COUNT];
        wfx_ramps_at(self->settings.ramps, PARAM_COUNT, i, settings);
        const double peak = wfx_dynamics_peak(&self->settings, in, i);
        const double wanted_db =
            peak < FAULT_PEAK ? static_reduction_db(settings, 20 * log10(peak)) : 0;
        self->released_db = fmax(
            wanted_db, self->released_db + settings[RELEASE] * (wanted_db - self->released_db));
        self->reduction_db += settings[ATTACK] * (self->released_db - self->reduction_db);

        const double gain = pow(10, (settings[MAKEUP] - self->reduction_db) / 20);
        for (size_t channel = 0; channel < out.channels; channel++)
            wfx_bus_f64(out, channel)[i] = gain * wfx_bus_f64(in, channel)[i];
    }
    wfx_ramps_advance(self->settings.ramps, PARAM_COUNT, frames);
    return WFX_OK;
}

/* Turns log2 of the peaks into log2 of the gains. The envelopes stay in float64, where a slow one's
 * tiny steps are not lost. */
static void find_gains(compressor *self, float *levels, uint32_t frames)
{
    const uint32_t moving = wfx_ramps_frames_left(self->settings.ramps, PARAM_COUNT);
    double now[PARAM_COUNT] = {0}, bend = 0;
    double released_db = self->released_db, reduction_db = self->reduction_db;
    for (uint32_t i = 0; i < frames; i++) {
        if (i <= moving) {
            wfx_ramps_at(self->settings.ramps, PARAM_COUNT, i, now);
            bend = now[KNEE] > 1e-9 ? 0.5 / now[KNEE] : 0;
        }
        const double into_db =
            wfx_larger(WFX_DB_PER_DOUBLING * levels[i] - now[THRESHOLD] + now[KNEE] / 2, 0);
        const double bent_db = wfx_smaller(into_db, now[KNEE]);
        const double wanted_db = now[RATIO] * (bend * bent_db * bent_db + into_db - bent_db);

        released_db =
            wfx_larger(wanted_db, (1 - now[RELEASE]) * released_db + now[RELEASE] * wanted_db);
        reduction_db = (1 - now[ATTACK]) * reduction_db + now[ATTACK] * released_db;
        levels[i] = (float)((now[MAKEUP] - reduction_db) * (1 / WFX_DB_PER_DOUBLING));
    }
    self->released_db = released_db;
    self->reduction_db = reduction_db;
    wfx_ramps_advance(self->settings.ramps, PARAM_COUNT, frames);
}

static void process_chunk(compressor *self, wfx_bus in, wfx_bus out, uint32_t frames)
{
    float levels[CHUNK_FRAMES];
    wfx_loudest_samples(in, self->settings.first_detected, self->settings.end_detected, frames,
                        levels);
    for (size_t i = 0; i < frames; i++)
        levels[i] = levels[i] < FAULT_PEAK ? levels[i] : 0;
    self->exp_log->log2(levels, levels, frames);
    find_gains(self, levels, frames);
    self->exp_log->exp2(levels, levels, frames);
    wfx_apply_gains(in, levels, frames, out);
}

static wfx_status process_cpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    for (size_t done = 0; done < frames; done += CHUNK_FRAMES)
        process_chunk(state, wfx_bus_skip(in, done), wfx_bus_skip(out, done),
                      (uint32_t)wfx_min(frames - done, CHUNK_FRAMES));
    return WFX_OK;
}

static double reduction_db(const void *state)
{
    return ((const compressor *)state)->reduction_db;
}

static const wfx_path reference = {NULL, start, process_reference,
                                   free, reset, .glide = wfx_dynamics_glide};
static const wfx_path cpu = {plan, start, process_cpu, free, reset, .glide = wfx_dynamics_glide};

const wfx_descriptor wfx_effect_compressor = {
    .name = "compressor",
    .summary = "Turns loud passages down, all channels together",
    .params = params,
    .param_count = PARAM_COUNT,
    .open = open_compressor,
    .close = free,
    .reference = &reference,
    .cpu = &cpu,
    .has_sidechain = true,
    .reduction_db = reduction_db,
};

/* The settings of the compressor, the gate and the de-esser, and how they glide. */
#ifndef WFX_COMMON_DYNAMICS_SETTINGS_H
#define WFX_COMMON_DYNAMICS_SETTINGS_H

#include "effects/common/dynamics.h"

/* Each of the three has this many parameters that glide, and lists them first. */
enum { WFX_DYNAMICS_SETTINGS = 6 };

/* Converts a parameter's value to the form in which the effect uses it, and in which it glides. */
typedef double wfx_dynamics_convert(size_t param, double number, uint32_t rate_hz);

typedef struct wfx_dynamics_settings {
    wfx_stream stream;
    uint32_t first_detected, end_detected; /* the channels that the level detector reads */
    wfx_dynamics_convert *convert;
    wfx_ramp ramps[WFX_DYNAMICS_SETTINGS];
} wfx_dynamics_settings;

static inline wfx_dynamics_settings wfx_dynamics_settings_of(const wfx_opening *opening,
                                                             wfx_dynamics_convert *convert)
{
    const wfx_stream input = opening->input;
    wfx_dynamics_settings settings = {input, opening->sidechain_channels ? input.channels : 0,
                                      input.channels + opening->sidechain_channels,
                                      .convert = convert};
    for (size_t i = 0; i < WFX_DYNAMICS_SETTINGS; i++)
        settings.ramps[i].end = convert(i, opening->values[i].number, input.rate_hz);
    return settings;
}

/* A path's glide(), for a state whose first member is a copy of the settings. [audio-thread] */
static inline void wfx_dynamics_glide(void *state, size_t param, const wfx_value *value,
                                      uint32_t frames)
{
    wfx_dynamics_settings *settings = state;
    wfx_ramp_aim(&settings->ramps[param],
                 settings->convert(param, value->number, settings->stream.rate_hz), frames);
}

/* The level detector of the reference paths: the largest magnitude in one frame. [audio-thread] */
static inline double wfx_dynamics_peak(const wfx_dynamics_settings *settings, wfx_bus in,
                                       size_t frame)
{
    double peak = 0;
    for (size_t channel = settings->first_detected; channel < settings->end_detected; channel++)
        peak = fmax(peak, fabs(wfx_bus_f64(in, channel)[frame]));
    return peak;
}

#endif

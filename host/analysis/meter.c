#include "host/analysis/meter.h"

#include <ebur128.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/analysis/gated_loudness.h"
#include "host/base/memory.h"

enum {
    MAX_LOUDNESS_CHANNELS = 64, /* each keeps 400 ms */
    LEAD_FRAMES = 24,           /* the longest memory of libebur128's interpolator */
    STRETCH_FRAMES = 512,
};

struct wfx_meter {
    wfx_gated_loudness *loudness; /* NULL if there are too many channels */
    ebur128_state *interpolator;
    wfx_bus recent; /* the frames of a call, behind the last LEAD_FRAMES before it */
    double true_peak;
};

wfx_status wfx_meter_create(const wfx_sound_info *info, size_t max_frames, wfx_meter **out,
                            wfx_error *err)
{
    const uint32_t channels = info->channels;
    wfx_meter *meter = *out = calloc(1, sizeof *meter);
    if (!meter)
        return wfx_out_of_memory(err);
    meter->interpolator = ebur128_init(1, info->rate_hz, EBUR128_MODE_TRUE_PEAK);
    meter->recent = wfx_memory_bus(WFX_DOMAIN_F64, channels, LEAD_FRAMES + max_frames);
    if (meter->interpolator && meter->recent.f64 &&
        (channels > MAX_LOUDNESS_CHANNELS || (meter->loudness = wfx_gated_loudness_create(info)))) {
        ebur128_set_channel(meter->interpolator, 0, EBUR128_UNUSED);
        return WFX_OK;
    }
    wfx_meter_destroy(meter);
    *out = NULL;
    return wfx_out_of_memory(err);
}

/* An inter-sample peak is bounded by the samples and their second differences. Both factors are
 * above what libebur128's interpolators can reach for any input. */
static bool may_exceed(const double *samples, size_t count, double peak)
{
    double height = fmax(fabs(samples[0]), fabs(samples[1])), bend = 0;
    for (size_t i = 2; i < count; i++) {
        const double size = fabs(samples[i]);
        const double change = fabs(samples[i] - 2 * samples[i - 1] + samples[i - 2]);
        height = size > height ? size : height;
        bend = change > bend ? change : bend;
    }
    return 1.02 * height + 0.5 * bend > peak;
}

/* Interpolating is slow, so it is done only where the peak could be the highest so far. Each such
 * part has its own lead-in, which lets one interpolator serve every channel. */
static void find_peak(wfx_meter *meter, const double *lead, size_t frames)
{
    if (!may_exceed(lead, LEAD_FRAMES + frames, meter->true_peak))
        return;
    double peak = 0;
    ebur128_add_frames_double(meter->interpolator, lead, LEAD_FRAMES);
    ebur128_add_frames_double(meter->interpolator, lead + LEAD_FRAMES, frames);
    ebur128_prev_true_peak(meter->interpolator, 0, &peak);
    meter->true_peak = fmax(meter->true_peak, peak);
}

void wfx_meter_add(wfx_meter *meter, wfx_bus bus, size_t frames)
{
    for (size_t channel = 0; channel < bus.channels; channel++) {
        const double *samples = wfx_bus_f64(bus, channel);
        double *recent = wfx_bus_f64(meter->recent, channel);
        memcpy(recent + LEAD_FRAMES, samples, frames * sizeof *samples);
        for (size_t first = 0; first < frames; first += STRETCH_FRAMES)
            find_peak(meter, recent + first, wfx_min(frames - first, STRETCH_FRAMES));
        memmove(recent, recent + frames, LEAD_FRAMES * sizeof *recent);
    }
    if (meter->loudness)
        wfx_gated_loudness_add(meter->loudness, bus, frames);
}

double wfx_meter_loudness_lufs(const wfx_meter *meter)
{
    return meter->loudness && wfx_gated_loudness_has_block(meter->loudness)
               ? wfx_gated_loudness_lufs(meter->loudness)
               : -INFINITY;
}

double wfx_meter_true_peak(const wfx_meter *meter)
{
    return meter->true_peak;
}

void wfx_meter_destroy(wfx_meter *meter)
{
    if (!meter)
        return;
    wfx_gated_loudness_destroy(meter->loudness);
    if (meter->interpolator)
        ebur128_destroy(&meter->interpolator);
    wfx_memory_release(meter->recent.f64);
    free(meter);
}

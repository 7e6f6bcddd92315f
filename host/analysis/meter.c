#include "host/analysis/meter.h"

#include <ebur128.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/loudness_weights.h"
#include "host/base/memory.h"

enum {
    MAX_LOUDNESS_CHANNELS = 64, /* libebur128's limit */
    /* Beyond this, gating takes a histogram in steps of 0.1 LU, so that memory stops growing. */
    MAX_EXACT_SECONDS = 4 * 3600,
    LEAD_FRAMES = 24, /* the longest memory of libebur128's interpolator */
    STRETCH_FRAMES = 512,
};

struct wfx_meter {
    ebur128_state *loudness; /* NULL if there are too many channels */
    ebur128_state *interpolator;
    double *interleaved;
    wfx_bus recent; /* the frames of a call, behind the last LEAD_FRAMES before it */
    double true_peak;
};

static void weigh_channels(ebur128_state *loudness, const wfx_layout *layout)
{
    for (unsigned channel = 0; channel < loudness->channels; channel++) {
        const double weight = wfx_loudness_weight(layout, loudness->channels, channel);
        ebur128_set_channel(loudness, channel,
                            weight > 1   ? EBUR128_LEFT_SURROUND
                            : weight > 0 ? EBUR128_CENTER
                                         : EBUR128_UNUSED);
    }
}

static bool start_loudness(wfx_meter *meter, const wfx_sound_info *info, size_t max_frames)
{
    const uint32_t channels = info->channels;
    const bool exact = info->frames / info->rate_hz < MAX_EXACT_SECONDS;
    meter->loudness = ebur128_init(channels, info->rate_hz,
                                   EBUR128_MODE_I | (exact ? 0 : EBUR128_MODE_HISTOGRAM));
    meter->interleaved = malloc(max_frames * channels * sizeof(double));
    if (meter->loudness)
        weigh_channels(meter->loudness, &info->layout);
    return meter->loudness && meter->interleaved;
}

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
        (channels > MAX_LOUDNESS_CHANNELS || start_loudness(meter, info, max_frames))) {
        ebur128_set_channel(meter->interpolator, 0, EBUR128_UNUSED);
        return WFX_OK;
    }
    wfx_meter_destroy(meter);
    *out = NULL;
    return wfx_out_of_memory(err);
}

/* A wave rises above its samples only as far as it bends between them. Both factors are above
 * what libebur128's interpolators can make of any input. */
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

wfx_status wfx_meter_add(wfx_meter *meter, wfx_bus bus, size_t frames, wfx_error *err)
{
    for (size_t channel = 0; channel < bus.channels; channel++) {
        const double *samples = wfx_bus_f64(bus, channel);
        double *recent = wfx_bus_f64(meter->recent, channel);
        memcpy(recent + LEAD_FRAMES, samples, frames * sizeof *samples);
        for (size_t first = 0; first < frames; first += STRETCH_FRAMES)
            find_peak(meter, recent + first, wfx_min(frames - first, STRETCH_FRAMES));
        memmove(recent, recent + frames, LEAD_FRAMES * sizeof *recent);

        for (size_t i = 0; meter->loudness && i < frames; i++)
            meter->interleaved[i * bus.channels + channel] = samples[i];
    }
    if (meter->loudness &&
        ebur128_add_frames_double(meter->loudness, meter->interleaved, frames) != EBUR128_SUCCESS)
        return wfx_out_of_memory(err);
    return WFX_OK;
}

double wfx_meter_loudness_lufs(const wfx_meter *meter)
{
    double lufs = -INFINITY;
    if (meter->loudness)
        ebur128_loudness_global(meter->loudness, &lufs);
    return lufs;
}

double wfx_meter_true_peak(const wfx_meter *meter)
{
    return meter->true_peak;
}

void wfx_meter_destroy(wfx_meter *meter)
{
    if (!meter)
        return;
    if (meter->loudness)
        ebur128_destroy(&meter->loudness);
    if (meter->interpolator)
        ebur128_destroy(&meter->interpolator);
    free(meter->interleaved);
    wfx_memory_release(meter->recent.f64);
    free(meter);
}

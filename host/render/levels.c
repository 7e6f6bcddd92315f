#include "host/render/levels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/analysis/gated_loudness.h"
#include "kernels/cpu/true_peak.h"

typedef float line[WFX_PEAK_HISTORY + WFX_PEAK_MAX_FRAMES];

struct wfx_level_meter {
    wfx_gated_loudness *loudness;
    wfx_peak_filters filters;
    wfx_peak_detector detector;
    float true_peak, cautious_peak;
    uint32_t channels, rate_hz;
    line lines[]; /* each channel's history, and then its newest frames */
};

wfx_level_meter *wfx_level_meter_create(const wfx_sound_info *info)
{
    wfx_level_meter *meter = calloc(1, sizeof *meter + info->channels * sizeof(line));
    if (!meter || !(meter->loudness = wfx_gated_loudness_create(info))) {
        free(meter);
        return NULL;
    }
    meter->channels = info->channels;
    meter->rate_hz = info->rate_hz;
    wfx_peak_filters_design(&meter->filters, info->rate_hz);
    wfx_peak_detector_init(&meter->detector, &meter->filters);
    return meter;
}

static float highest_peak(const wfx_peak_detector *detector, const float *input, size_t frames,
                          bool with_margin)
{
    float peaks[WFX_PEAK_MAX_FRAMES] = {0};
    wfx_peak_detector_raise(detector, input, frames, with_margin, peaks);
    return detector->mix->peak(peaks, frames);
}

/* It interpolates only where a peak could be the highest so far. */
static void pass_line(wfx_level_meter *meter, float *history, size_t frames)
{
    const wfx_peak_detector *detector = &meter->detector;
    const float *input = history + WFX_PEAK_HISTORY;
    if (!(wfx_peak_detector_bound(detector, input, frames) <= meter->true_peak)) {
        const float cautious = highest_peak(detector, input, frames, true);
        meter->cautious_peak = fmaxf(meter->cautious_peak, cautious);
        if (cautious > meter->true_peak)
            meter->true_peak =
                fmaxf(meter->true_peak, highest_peak(detector, input, frames, false));
    }
    memmove(history, history + frames, WFX_PEAK_HISTORY * sizeof *history);
}

void wfx_level_meter_add(wfx_level_meter *meter, wfx_bus bus, size_t frames)
{
    wfx_gated_loudness_add(meter->loudness, bus, frames);
    for (size_t channel = 0; channel < meter->channels; channel++) {
        float *input = meter->lines[channel] + WFX_PEAK_HISTORY;
        for (size_t done = 0, count; done < frames; done += count) {
            count = wfx_min(frames - done, WFX_PEAK_MAX_FRAMES);
            if (bus.domain == WFX_DOMAIN_F32)
                memcpy(input, wfx_bus_f32(bus, channel) + done, count * sizeof *input);
            else
                for (size_t i = 0; i < count; i++)
                    input[i] = (float)wfx_bus_f64(bus, channel)[done + i];
            pass_line(meter, meter->lines[channel], count);
        }
    }
}

wfx_levels wfx_level_meter_finish(wfx_level_meter *meter)
{
    for (size_t channel = 0; channel < meter->channels; channel++) {
        memset(meter->lines[channel] + WFX_PEAK_HISTORY, 0, WFX_PEAK_HISTORY * sizeof(float));
        pass_line(meter, meter->lines[channel], WFX_PEAK_HISTORY);
    }
    const wfx_levels levels = {wfx_gated_loudness_lufs(meter->loudness),
                               20 * log10f(meter->true_peak), 20 * log10f(meter->cautious_peak),
                               meter->rate_hz >= WFX_MIN_LOUDNESS_RATE_HZ &&
                                   wfx_gated_loudness_has_block(meter->loudness),
                               wfx_gated_loudness_is_background(meter->loudness)};
    wfx_gated_loudness_destroy(meter->loudness);
    free(meter);
    return levels;
}

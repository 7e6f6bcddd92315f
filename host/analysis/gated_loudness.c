#include "host/analysis/gated_loudness.h"

#include <ebur128.h>
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/loudness_weights.h"

enum { STEP_MS = 100, BLOCK_STEPS = 4, RELATIVE_GATE_LU = -10 };
enum { BINS_PER_LU = 100, BIN_COUNT = 100 * BINS_PER_LU };

/* Powers here are 1 at 0 LUFS. A bin keeps their exact sum, so only the gate's edge is rounded. */
typedef struct bin {
    double power, blocks;
    double steps; /* that are as loud by themselves; those of a pause are in the first bin */
} bin;

typedef struct weighted_channel {
    ebur128_state *filter; /* NULL if it does not count */
    double weight;
} weighted_channel;

struct wfx_gated_loudness {
    size_t step_frames;
    uint64_t frames;
    double step_powers[BLOCK_STEPS];
    uint64_t last_sounding_step; /* from 1, or 0 if none has passed the absolute gate */
    bin bins[BIN_COUNT];
    uint32_t channel_count;
    weighted_channel channels[];
};

wfx_gated_loudness *wfx_gated_loudness_create(const wfx_sound_info *info)
{
    wfx_gated_loudness *meter =
        calloc(1, sizeof *meter + info->channels * sizeof(weighted_channel));
    if (!meter)
        return NULL;
    meter->step_frames = (size_t)info->rate_hz * STEP_MS / 1000;
    meter->channel_count = info->channels;
    for (uint32_t i = 0; i < info->channels; i++) {
        weighted_channel *own = &meter->channels[i];
        own->weight = wfx_loudness_weight(&info->layout, info->channels, i);
        if (own->weight > 0 && !(own->filter = ebur128_init(1, info->rate_hz, EBUR128_MODE_M))) {
            wfx_gated_loudness_destroy(meter);
            return NULL;
        }
    }
    return meter;
}

static double recent_power(const wfx_gated_loudness *meter, unsigned long milliseconds)
{
    double power = 0;
    for (const weighted_channel *own = meter->channels;
         own < meter->channels + meter->channel_count; own++) {
        double lufs = -INFINITY;
        if (own->filter)
            ebur128_loudness_window(own->filter, milliseconds, &lufs);
        power += own->weight * pow(10, lufs / 10);
    }
    return power;
}

static size_t bin_of(double lufs)
{
    return (size_t)fmin(fmax((lufs - WFX_SILENT_LUFS) * BINS_PER_LU, 0), BIN_COUNT - 1);
}

/* Silence counts only between sounds, so that padding and tails do not. */
static void count_step(wfx_gated_loudness *meter, uint64_t step, double lufs)
{
    if (lufs <= WFX_SILENT_LUFS)
        return;
    if (meter->last_sounding_step)
        meter->bins[0].steps += (double)(step - meter->last_sounding_step - 1);
    meter->bins[bin_of(lufs)].steps++;
    meter->last_sounding_step = step;
}

static void end_step(wfx_gated_loudness *meter)
{
    const uint64_t steps = meter->frames / meter->step_frames;
    meter->step_powers[steps % BLOCK_STEPS] = recent_power(meter, STEP_MS);
    count_step(meter, steps, 10 * log10(meter->step_powers[steps % BLOCK_STEPS]));
    double power = 0;
    for (size_t i = 0; i < BLOCK_STEPS; i++)
        power += meter->step_powers[i] / BLOCK_STEPS;
    const double lufs = 10 * log10(power);
    if (steps >= BLOCK_STEPS && lufs > WFX_SILENT_LUFS) {
        meter->bins[bin_of(lufs)].power += power;
        meter->bins[bin_of(lufs)].blocks++;
    }
}

void wfx_gated_loudness_add(wfx_gated_loudness *meter, wfx_bus bus, size_t frames)
{
    for (size_t done = 0, count; done < frames; done += count) {
        count = wfx_min(frames - done, meter->step_frames - meter->frames % meter->step_frames);
        for (size_t i = 0; i < meter->channel_count; i++) {
            ebur128_state *filter = meter->channels[i].filter;
            if (filter && bus.domain == WFX_DOMAIN_F64)
                ebur128_add_frames_double(filter, wfx_bus_f64(bus, i) + done, count);
            else if (filter)
                ebur128_add_frames_float(filter, wfx_bus_f32(bus, i) + done, count);
        }
        meter->frames += count;
        if (meter->frames % meter->step_frames == 0)
            end_step(meter);
    }
}

static double mean_lufs_from(const wfx_gated_loudness *meter, size_t first_bin)
{
    bin sum = {0};
    for (size_t i = first_bin; i < BIN_COUNT; i++) {
        sum.power += meter->bins[i].power;
        sum.blocks += meter->bins[i].blocks;
    }
    return sum.blocks > 0 ? 10 * log10(sum.power / sum.blocks) : -INFINITY;
}

bool wfx_gated_loudness_has_block(const wfx_gated_loudness *meter)
{
    return meter->frames >= BLOCK_STEPS * meter->step_frames;
}

double wfx_gated_loudness_lufs(const wfx_gated_loudness *meter)
{
    if (wfx_gated_loudness_has_block(meter))
        return mean_lufs_from(meter, bin_of(mean_lufs_from(meter, 0) + RELATIVE_GATE_LU));
    const double share =
        (double)wfx_max(meter->frames, 1) / (double)(BLOCK_STEPS * meter->step_frames);
    const double lufs =
        10 * log10(recent_power(meter, (unsigned long)BLOCK_STEPS * STEP_MS) / share);
    return lufs > WFX_SILENT_LUFS ? lufs : -INFINITY;
}

/* Speech and music span more than this from step to step, though whole blocks may even out a beat.
 * The quietest tenth is left out, as in EBU Tech 3342, so that fades do not count. */
bool wfx_gated_loudness_is_background(const wfx_gated_loudness *meter)
{
    enum { LOUDEST_LUFS = -50, WIDEST_SPAN_LU = 4, LEAST_STEPS = 1000 / STEP_MS };
    double steps = 0;
    size_t highest = 0, lowest = 0;
    for (size_t i = 0; i < BIN_COUNT; i++) {
        steps += meter->bins[i].steps;
        highest = meter->bins[i].steps > 0 ? i : highest;
    }
    for (double below = 0; lowest < highest && (below += meter->bins[lowest].steps) < steps / 10;)
        lowest++;
    return steps >= LEAST_STEPS && highest < bin_of(LOUDEST_LUFS) &&
           highest - lowest < WIDEST_SPAN_LU * BINS_PER_LU;
}

void wfx_gated_loudness_destroy(wfx_gated_loudness *meter)
{
    for (size_t i = 0; meter && i < meter->channel_count; i++)
        if (meter->channels[i].filter)
            ebur128_destroy(&meter->channels[i].filter);
    free(meter);
}

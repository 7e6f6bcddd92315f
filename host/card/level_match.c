#include "host/card/level_match.h"

#include <ebur128.h>
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/loudness_weights.h"

/* The averaging time. Pauses do not count towards it. */
static const double memory_seconds = 10;

/* A step is a pause if both sides are under -70 LUFS, or 20 LU under their own means. The 10 LU of
 * BS.1770 would cut off tails, which are much of a reverb's energy. */
static const double silent_power = 1e-7, pause_ratio = 0.01;

/* The difference settles this many times faster than the sums do. That smooths the swing between
 * a note and its tail, and still follows the first loud sound at once. */
static const double speed_up = 4;

/* A smaller change is not passed on, so sides that agree are left exactly as they are. */
static const double least_change_db = 0.1;

struct wfx_level_match {
    size_t step_frames, filled_frames;
    uint64_t skipped_frames; /* counted from the start of the present step */
    double energies[2], steps;
    double waking_powers[2]; /* what the first step must reach */
    double smooth_db, difference_db;
    bool current;
    uint32_t channels;
    ebur128_state *meters[]; /* one each, since they may be more than one meter takes */
};

wfx_status wfx_level_match_create(wfx_stream both, wfx_level_match **out, wfx_error *err)
{
    wfx_level_match *match = *out =
        calloc(1, sizeof *match + both.channels * sizeof(ebur128_state *));
    if (!match)
        return wfx_out_of_memory(err);
    match->step_frames = (size_t)both.rate_hz * WFX_MATCH_STEP_MS / 1000;
    for (; match->channels < both.channels; match->channels++) {
        match->meters[match->channels] = ebur128_init(1, both.rate_hz, EBUR128_MODE_M);
        if (!match->meters[match->channels]) {
            wfx_level_match_destroy(match);
            *out = NULL;
            return wfx_out_of_memory(err);
        }
    }
    return WFX_OK;
}

/* Of the last step, where 1 is 0 LUFS. */
static double power_of(const wfx_level_match *match, size_t side)
{
    const uint32_t count = match->channels / 2;
    double power = 0;
    for (uint32_t channel = 0; channel < count; channel++) {
        double lufs = -INFINITY;
        ebur128_loudness_window(match->meters[side * count + channel], WFX_MATCH_STEP_MS, &lufs);
        power += wfx_loudness_weight(&(wfx_layout){0}, count, channel) * pow(10, lufs / 10);
    }
    return power;
}

static bool sounds(const wfx_level_match *match, size_t side, double power)
{
    return power > silent_power && power * match->steps >= pause_ratio * match->energies[side];
}

static void take_step(wfx_level_match *match)
{
    const double a = power_of(match, 0), b = power_of(match, 1);
    if (!sounds(match, 0, a) && !sounds(match, 1, b))
        return;
    if (match->steps == 0 && (a < match->waking_powers[0] || b < match->waking_powers[1]))
        return;
    const double kept = 1 - WFX_MATCH_STEP_MS / (1000 * memory_seconds);
    const double energy_a = match->energies[0] = kept * match->energies[0] + a;
    const double energy_b = match->energies[1] = kept * match->energies[1] + b;
    match->steps = kept * match->steps + 1;
    /* Matching a side that is mute would silence the other. */
    if (fmin(energy_a, energy_b) < silent_power * match->steps)
        return;

    const double novelty = (a / energy_a + b / energy_b) / 2;
    match->smooth_db +=
        fmin(1, speed_up * novelty) * (10 * log10(energy_b / energy_a) - match->smooth_db);
    if (fabs(match->smooth_db - match->difference_db) >= least_change_db)
        match->difference_db = match->smooth_db;
    match->current = true;
}

void wfx_level_match_add(wfx_level_match *match, wfx_bus both, size_t frames)
{
    for (size_t done = 0, count; done < frames; done += count) {
        count = wfx_min(frames - done, match->step_frames - match->filled_frames);
        for (size_t channel = 0; channel < match->channels; channel++)
            ebur128_add_frames_float(match->meters[channel], wfx_bus_f32(both, channel) + done,
                                     count);
        match->filled_frames = (match->filled_frames + count) % match->step_frames;
        if (match->filled_frames > 0)
            continue;
        if (match->skipped_frames == 0)
            take_step(match);
        match->skipped_frames -= wfx_min(match->skipped_frames, match->step_frames);
    }
}

void wfx_level_match_skip(wfx_level_match *match, uint64_t frames)
{
    match->skipped_frames = wfx_max(match->skipped_frames, match->filled_frames + frames);
}

void wfx_level_match_forget(wfx_level_match *match, size_t side)
{
    match->waking_powers[side] = 0;
    if (match->steps > 0)
        match->waking_powers[!side] = pause_ratio * match->energies[!side] / match->steps;
    match->energies[0] = match->energies[1] = match->steps = 0;
    match->current = false;
}

bool wfx_level_match_is_current(const wfx_level_match *match)
{
    return match->current;
}

double wfx_level_match_difference_db(const wfx_level_match *match)
{
    return match->difference_db;
}

void wfx_level_match_destroy(wfx_level_match *match)
{
    for (size_t channel = 0; match && channel < match->channels; channel++)
        ebur128_destroy(&match->meters[channel]);
    free(match);
}

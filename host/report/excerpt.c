#include "host/report/excerpt.h"

#include <ebur128.h>
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/io/resampler.h"
#include "host/report/document.h"

enum {
    MAX_SECONDS = 20,
    MAX_SAMPLES = 3840000, /* 20.5 MB as base64; the plots take under 3 MB */
    MAX_CHANNELS = 2,
    MAX_TRACKS = 2 * MAX_CHANNELS,

    /* Web Audio promises no other rates. */
    MIN_RATE_HZ = 8000,
    MAX_RATE_HZ = 96000,
    RESAMPLED_RATE_HZ = 48000,
};

struct wfx_excerpt {
    uint64_t first_frame, end_frame; /* of the input */
    uint32_t first_channel, channels, rate_hz;
    soxr_t resampler; /* NULL if the rate is kept */
    size_t frames, frames_kept;
    double samples[]; /* each frame has A's channels, then the difference's */
};

wfx_excerpt *wfx_excerpt_create(const wfx_pair *pair, wfx_frame_range within, uint64_t around_frame,
                                uint32_t around_channel)
{
    const bool playable = pair->rate_hz >= MIN_RATE_HZ && pair->rate_hz <= MAX_RATE_HZ;
    const uint32_t rate_hz = playable ? pair->rate_hz : RESAMPLED_RATE_HZ;
    const uint32_t channels = (uint32_t)wfx_min(pair->channels, MAX_CHANNELS),
                   tracks = 2 * channels;
    const uint64_t seconds = wfx_min(MAX_SECONDS, MAX_SAMPLES / (tracks * rate_hz));
    const uint64_t taken = wfx_min(within.end - within.first, seconds * pair->rate_hz);
    const uint64_t first_frame =
        wfx_min(wfx_max(around_frame, within.first + taken / 2) - taken / 2, within.end - taken);
    const size_t kept = wfx_max(wfx_resampled_frames(taken, pair->rate_hz, rate_hz), 1);

    wfx_excerpt *excerpt = calloc(1, sizeof *excerpt + kept * tracks * sizeof(double));
    if (!excerpt)
        return NULL;
    *excerpt = (wfx_excerpt){
        .first_frame = first_frame,
        .end_frame = first_frame + taken,
        .first_channel = (uint32_t)wfx_min(around_channel / 2 * 2, pair->channels - channels),
        .channels = channels,
        .rate_hz = rate_hz,
        .resampler = playable ? NULL : wfx_resampler_create(pair->rate_hz, rate_hz, tracks, true),
        .frames = kept,
    };
    if (playable || excerpt->resampler)
        return excerpt;
    free(excerpt);
    return NULL;
}

/* With no tracks, drains the resampler. */
static void keep(wfx_excerpt *excerpt, const double *const *tracks, size_t frames)
{
    const uint32_t track_count = 2 * excerpt->channels;
    double *to = excerpt->samples + excerpt->frames_kept * track_count;
    size_t made = frames;
    if (excerpt->resampler)
        soxr_process(excerpt->resampler, tracks, frames, NULL, to,
                     excerpt->frames - excerpt->frames_kept, &made);
    else
        for (size_t i = 0; i < frames; i++)
            for (uint32_t track = 0; track < track_count; track++)
                *to++ = tracks[track][i];
    excerpt->frames_kept += made;
}

void wfx_excerpt_add(wfx_excerpt *excerpt, const wfx_report_block *block)
{
    const uint64_t from = wfx_max(block->first_frame, excerpt->first_frame);
    const uint64_t to = wfx_min(block->first_frame + block->frames, excerpt->end_frame);
    if (from >= to)
        return;
    const wfx_bus a = wfx_bus_skip(block->sounds[WFX_REPORT_A], from - block->first_frame);
    const wfx_bus difference =
        wfx_bus_skip(block->sounds[WFX_REPORT_DIFFERENCE], from - block->first_frame);
    const double *tracks[MAX_TRACKS] = {0};
    for (uint32_t channel = 0; channel < excerpt->channels; channel++) {
        tracks[channel] = wfx_bus_f64(a, excerpt->first_channel + channel);
        tracks[excerpt->channels + channel] =
            wfx_bus_f64(difference, excerpt->first_channel + channel);
    }
    keep(excerpt, tracks, to - from);
}

/* Of A plus so many times the difference. Minus infinity if it is too short or too quiet to have a
 * loudness, and NaN if there is no memory. */
static double measure_lufs(const wfx_excerpt *excerpt, double differences)
{
    enum { BLOCK_FRAMES = 1024 };
    const uint32_t channels = excerpt->channels;
    ebur128_state *meter = ebur128_init(channels, excerpt->rate_hz, EBUR128_MODE_I);
    if (!meter)
        return NAN;
    int error = EBUR128_SUCCESS;
    for (size_t done = 0; done < excerpt->frames && !error; done += BLOCK_FRAMES) {
        const size_t frames = wfx_min(excerpt->frames - done, BLOCK_FRAMES);
        double block[BLOCK_FRAMES * MAX_CHANNELS];
        for (size_t i = 0; i < frames * channels; i++) {
            const double *a =
                &excerpt->samples[(done + i / channels) * 2 * channels + i % channels];
            block[i] = a[0] + differences * a[channels];
        }
        error = ebur128_add_frames_double(meter, block, frames);
    }
    double lufs = NAN;
    if (!error)
        ebur128_loudness_global(meter, &lufs);
    ebur128_destroy(&meter);
    return lufs;
}

json_t *wfx_excerpt_finish(wfx_excerpt *excerpt)
{
    keep(excerpt, NULL, 0);
    const double a_lufs = measure_lufs(excerpt, 0), b_lufs = measure_lufs(excerpt, 1);
    const size_t count = excerpt->frames * 2 * excerpt->channels;
    float *samples =
        isnan(a_lufs) || isnan(b_lufs) ? NULL : malloc(wfx_max(count, 1) * sizeof *samples);
    if (!samples)
        return NULL;
    for (size_t i = 0; i < count; i++)
        samples[i] = (float)excerpt->samples[i];
    json_t *text = wfx_document_floats(samples, count);
    free(samples);

    return json_pack(
        "{sI sI si si si so so}", "first_frame", (json_int_t)excerpt->first_frame, "end_frame",
        (json_int_t)excerpt->end_frame, "first_channel", (int)excerpt->first_channel, "channels",
        (int)excerpt->channels, "rate", (int)excerpt->rate_hz, "b_louder_lu",
        isfinite(b_lufs - a_lufs) ? json_real(b_lufs - a_lufs) : json_null(), "samples", text);
}

void wfx_excerpt_destroy(wfx_excerpt *excerpt)
{
    if (excerpt && excerpt->resampler)
        soxr_delete(excerpt->resampler);
    free(excerpt);
}

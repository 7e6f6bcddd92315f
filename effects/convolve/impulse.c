#include "effects/convolve/impulse.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/limits.h>

/* Measured responses carry noise some 55 dB down before the direct sound. */
static const double onset_ratio = 0.01;

/* -80 dB, most of it near the cut-off. Any stricter, and a hall's noise floor would cost latency.
 */
static const double negligible_energy_ratio = 1e-8;

wfx_status wfx_impulse_read(const wfx_host *host, const wfx_value *paths, wfx_impulse *impulse,
                            wfx_error *err)
{
    *impulse = (wfx_impulse){.host = host, .files = calloc(paths->count, sizeof *impulse->files)};
    if (!impulse->files)
        return wfx_out_of_memory(err);

    for (size_t i = 0; i < paths->count; i++) {
        wfx_impulse_file *file = &impulse->files[impulse->file_count++];
        *file = (wfx_impulse_file){.path = paths->texts[i], .gain = 1};
        const wfx_status status = host->read_clip(host, file->path, &file->clip, err);
        if (status != WFX_OK)
            return status;
        impulse->channels += file->clip.bus.channels;
        if (impulse->channels > WFX_MAX_CHANNELS)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s: brings the IR to more than %d channels; use fewer files",
                            file->path, WFX_MAX_CHANNELS);
    }
    return WFX_OK;
}

void wfx_impulse_release(wfx_impulse *impulse)
{
    for (size_t i = 0; i < impulse->file_count; i++)
        impulse->host->release(impulse->files[i].clip.memory);
    free(impulse->files);
}

const wfx_impulse_file *wfx_impulse_channel(const wfx_impulse *impulse, size_t channel,
                                            const double **taps)
{
    const wfx_impulse_file *file = impulse->files;
    for (; channel >= file->clip.bus.channels; file++)
        channel -= file->clip.bus.channels;
    *taps = wfx_bus_f64(file->clip.bus, channel);
    return file;
}

double wfx_impulse_seconds(const wfx_impulse *impulse)
{
    double seconds = 0;
    for (size_t i = 0; i < impulse->file_count; i++) {
        const wfx_clip *clip = &impulse->files[i].clip;
        seconds = fmax(seconds, (double)clip->frames / clip->rate_hz);
    }
    return seconds;
}

double wfx_impulse_onset_seconds(const wfx_impulse *impulse)
{
    const double *taps;
    double loudest = 0;
    for (size_t channel = 0; channel < impulse->channels; channel++) {
        const wfx_clip *clip = &wfx_impulse_channel(impulse, channel, &taps)->clip;
        for (size_t i = 0; i < clip->frames; i++)
            loudest = fabs(taps[i]) > loudest ? fabs(taps[i]) : loudest;
    }

    double onset = INFINITY;
    for (size_t channel = 0; channel < impulse->channels; channel++) {
        const wfx_clip *clip = &wfx_impulse_channel(impulse, channel, &taps)->clip;
        size_t first = 0;
        while (first < clip->frames && fabs(taps[first]) < onset_ratio * loudest)
            first++;
        if (first < clip->frames)
            onset = fmin(onset, (double)first / clip->rate_hz);
    }
    return onset;
}

void wfx_impulse_trim(wfx_impulse *impulse, double start_seconds, double length_seconds)
{
    for (size_t i = 0; i < impulse->file_count; i++) {
        wfx_clip *clip = &impulse->files[i].clip;
        const size_t start = (size_t)round(start_seconds * clip->rate_hz);
        if (start < clip->frames) {
            const double length = fmax(1, round(length_seconds * clip->rate_hz));
            clip->bus = wfx_bus_skip(clip->bus, start);
            clip->frames = (size_t)fmin(length, (double)(clip->frames - start));
        } else {
            /* A file that ends before the others' start leaves silent channels. */
            clip->frames = 1;
            for (size_t channel = 0; channel < clip->bus.channels; channel++)
                *wfx_bus_f64(clip->bus, channel) = 0;
        }
    }
}

void wfx_impulse_fade(wfx_impulse *impulse, double seconds)
{
    const double end_seconds = wfx_impulse_seconds(impulse);
    for (size_t i = 0; i < impulse->file_count; i++) {
        const wfx_clip *clip = &impulse->files[i].clip;
        const double frames = round(seconds * clip->rate_hz);
        const size_t first = (size_t)fmax(0, round(end_seconds * clip->rate_hz) - frames);
        for (size_t frame = first; frame < clip->frames; frame++) {
            const double gain = 0.5 + 0.5 * cos(M_PI * (double)(frame - first + 1) / frames);
            for (size_t channel = 0; channel < clip->bus.channels; channel++)
                wfx_bus_f64(clip->bus, channel)[frame] *= gain;
        }
    }
}

static double frame_energy(const wfx_clip *clip, size_t frame)
{
    double energy = 0;
    for (size_t channel = 0; channel < clip->bus.channels; channel++)
        energy += wfx_bus_f64(clip->bus, channel)[frame] * wfx_bus_f64(clip->bus, channel)[frame];
    return energy;
}

/* Lead beyond free_frames is latency, and a response that opens with silence needs none of it. */
static void shorten_lead(wfx_impulse_file *file, size_t free_frames)
{
    double allowance = 0;
    for (size_t frame = 0; frame < file->clip.frames; frame++)
        allowance += negligible_energy_ratio * frame_energy(&file->clip, frame);

    for (; file->lead_frames > free_frames; file->lead_frames--) {
        allowance -= frame_energy(&file->clip, 0);
        if (allowance < 0)
            return;
        file->clip.bus = wfx_bus_skip(file->clip.bus, 1);
        file->clip.frames--;
    }
}

wfx_status wfx_impulse_resample(wfx_impulse *impulse, uint32_t rate_hz, size_t predelay_frames,
                                wfx_error *err)
{
    const wfx_host *host = impulse->host;
    for (size_t i = 0; i < impulse->file_count; i++) {
        wfx_impulse_file *file = &impulse->files[i];
        if (file->clip.rate_hz == rate_hz)
            continue;

        wfx_clip resampled;
        const wfx_status status =
            host->resample_clip(host, &file->clip, rate_hz, &resampled, &file->lead_frames, err);
        if (status != WFX_OK)
            return status;
        host->tell(host, WFX_NOTE, "%s: resampled from %u to %u Hz", file->path, file->clip.rate_hz,
                   rate_hz);
        /* Twice the taps at the same height would be twice as loud. */
        file->gain = (double)file->clip.rate_hz / rate_hz;
        host->release(file->clip.memory);
        file->clip = resampled;
        shorten_lead(file, predelay_frames);
    }
    return WFX_OK;
}

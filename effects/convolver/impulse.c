#include "effects/convolver/impulse.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

enum { MAX_RESAMPLING_NOTES = 8 };

/* -80 dB, mostly near the cut-off. Any stricter, and a hall's noise floor would cost latency. */
static const double negligible_energy_ratio = 1e-8;

wfx_status wfx_impulse_add_file(wfx_impulse *impulse, const char *path, wfx_clip clip,
                                wfx_error *err)
{
    wfx_impulse_file *files = reallocarray(impulse->files, impulse->file_count + 1, sizeof *files);
    if (!files) {
        impulse->host->release(clip.memory);
        return wfx_out_of_memory(err);
    }
    impulse->files = files;
    files[impulse->file_count++] = (wfx_impulse_file){.path = path, .clip = clip, .gain = 1};
    return WFX_OK;
}

wfx_status wfx_impulse_add_channel(wfx_impulse *impulse, wfx_impulse_source source, wfx_error *err)
{
    wfx_impulse_source *sources =
        reallocarray(impulse->sources, impulse->channels + 1, sizeof *sources);
    if (!sources)
        return wfx_out_of_memory(err);
    impulse->sources = sources;
    sources[impulse->channels++] = source;
    return WFX_OK;
}

wfx_status wfx_impulse_add_all_channels(wfx_impulse *impulse, wfx_error *err)
{
    const uint32_t newest = impulse->file_count - 1;
    const uint32_t channels = impulse->files[newest].clip.bus.channels;
    if (impulse->channels + channels > WFX_MAX_CHANNELS)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: brings the IR to more than %d channels; use fewer files",
                        impulse->files[newest].path, WFX_MAX_CHANNELS);
    wfx_status status = WFX_OK;
    for (uint32_t i = 0; i < channels && status == WFX_OK; i++)
        status = wfx_impulse_add_channel(impulse, (wfx_impulse_source){newest, i, .gain = 1}, err);
    return status;
}

const wfx_impulse_file *wfx_impulse_channel(const wfx_impulse *impulse, size_t channel,
                                            const double **taps)
{
    const wfx_impulse_file *file = &impulse->files[impulse->sources[channel].file];
    *taps = wfx_bus_f64(file->clip.bus, impulse->sources[channel].channel);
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

size_t wfx_frames_in(double seconds, uint32_t rate_hz)
{
    return (size_t)round(seconds * rate_hz);
}

static double frame_energy(const wfx_clip *clip, size_t frame)
{
    double energy = 0;
    for (size_t channel = 0; channel < clip->bus.channels; channel++)
        energy += wfx_bus_f64(clip->bus, channel)[frame] * wfx_bus_f64(clip->bus, channel)[frame];
    return energy;
}

/* Drops negligible frames from the resampler's ringing before time zero, because any of it beyond
 * free_frames adds latency. */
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

static wfx_status resample(wfx_impulse *impulse, uint32_t rate_hz, size_t predelay_frames,
                           wfx_error *err)
{
    unsigned count = 0;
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
        if (++count <= MAX_RESAMPLING_NOTES)
            host->tell(host, WFX_NOTE, "%s: resampled from %u to %u Hz", file->path,
                       file->clip.rate_hz, rate_hz);
        /* Twice the taps at the same height would be twice as loud. */
        file->gain = (double)file->clip.rate_hz / rate_hz;
        host->release(file->clip.memory);
        file->clip = resampled;
        shorten_lead(file, predelay_frames);
    }
    if (count > MAX_RESAMPLING_NOTES)
        host->tell(host, WFX_NOTE, "resampled %u files in all", count);
    return WFX_OK;
}

static wfx_status measure_tail(const wfx_impulse *impulse, uint32_t rate_hz, size_t predelay_frames,
                               wfx_shape *shape, wfx_error *err)
{
    for (size_t channel = 0; channel < impulse->channels; channel++) {
        const wfx_impulse_source *source = &impulse->sources[channel];
        const wfx_impulse_file *file = &impulse->files[source->file];
        const double seconds = (double)file->clip.frames / file->clip.rate_hz;
        const size_t frames = predelay_frames + wfx_frames_in(source->delay_seconds, rate_hz) +
                              wfx_max(1, wfx_frames_in(seconds, rate_hz));
        if (frames > WFX_MAX_IR_FRAMES)
            return wfx_fail(
                err, WFX_ERR_CONTENT,
                "%s: comes to %zu frames at %u Hz, and the limit is %d; shorten it with length=",
                file->path, frames, rate_hz, WFX_MAX_IR_FRAMES);
        shape->tail_frames = wfx_max(shape->tail_frames, frames - 1);
    }
    return WFX_OK;
}

/* Cutting off a resampler's ringing would change the response of an IR that starts at once. So it
 * is kept, inside the delays where it fits and as latency where it does not. */
static size_t place_responses(const wfx_impulse *impulse, uint32_t rate_hz, size_t predelay_frames,
                              double gain, wfx_filter *filter)
{
    size_t zero_frame = predelay_frames;
    for (size_t channel = 0; channel < impulse->channels; channel++) {
        const wfx_impulse_source *source = &impulse->sources[channel];
        const size_t lead_frames = impulse->files[source->file].lead_frames;
        const size_t delay_frames = wfx_frames_in(source->delay_seconds, rate_hz);
        zero_frame = wfx_max(zero_frame + delay_frames, lead_frames) - delay_frames;
    }

    for (size_t channel = 0; channel < impulse->channels; channel++) {
        const wfx_impulse_source *source = &impulse->sources[channel];
        wfx_response *response = &filter->responses[channel];
        const wfx_impulse_file *file = wfx_impulse_channel(impulse, channel, &response->taps);
        response->frames = source->gain == 0 ? 1 : file->clip.frames;
        response->delay_frames =
            zero_frame + wfx_frames_in(source->delay_seconds, rate_hz) - file->lead_frames;
        response->gain = gain * file->gain * source->gain;
        filter->frames = wfx_max(filter->frames, response->delay_frames + response->frames);
    }
    return zero_frame - predelay_frames;
}

wfx_status wfx_impulse_respond(wfx_impulse *impulse, uint32_t rate_hz, double predelay_seconds,
                               double gain, wfx_filter *filter, wfx_shape *shape, wfx_error *err)
{
    const size_t predelay_frames = wfx_frames_in(predelay_seconds, rate_hz);
    wfx_status status = measure_tail(impulse, rate_hz, predelay_frames, shape, err);
    if (status == WFX_OK)
        status = resample(impulse, rate_hz, predelay_frames, err);
    if (status != WFX_OK)
        return status;

    filter->response_count = impulse->channels;
    filter->responses = calloc(filter->response_count, sizeof *filter->responses);
    if (!filter->responses)
        return wfx_out_of_memory(err);
    for (const wfx_impulse_file *file = impulse->files; file < impulse->files + impulse->file_count;
         file++)
        shape->held_bytes += file->clip.bus.channels * file->clip.bus.stride * sizeof(double);
    shape->outputs = filter->outputs;
    shape->latency_frames =
        (uint32_t)place_responses(impulse, rate_hz, predelay_frames, gain, filter);
    return WFX_OK;
}

void wfx_impulse_effect_close(void *effect)
{
    wfx_impulse_effect *self = effect;
    for (size_t i = 0; i < self->impulse.file_count; i++)
        self->impulse.host->release(self->impulse.files[i].clip.memory);
    free(self->impulse.files);
    free(self->impulse.sources);
    free(self->filter.responses);
    free(self->filter.routes);
    free(self);
}

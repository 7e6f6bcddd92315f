#include "host/io/reader.h"

#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/base/memory.h"
#include "host/io/decoder.h"
#include "host/io/resampler.h"
#include "kernels/cpu/pcm/pcm.h"

struct wfx_reader {
    wfx_decoder *decoder;
    wfx_sound_info info;

    /* Only when the rate changes. */
    soxr_t resampler;
    wfx_bus input; /* one chunk, of which frames from input_used to input_frames are waiting */
    size_t input_used, input_frames;
    double *output; /* one chunk, interleaved */
};

static wfx_status start_resampling(wfx_reader *reader, uint32_t rate_hz, wfx_error *err)
{
    wfx_sound_info *info = &reader->info;
    const size_t frames = wfx_chunk_frames(info->channels);
    reader->resampler = wfx_resampler_create(info->rate_hz, rate_hz, info->channels, true);
    reader->input = wfx_memory_bus(WFX_DOMAIN_F64, info->channels, frames);
    reader->output = wfx_chunk_allocate(info->channels, sizeof(double));
    if (info->frames != WFX_UNKNOWN_FRAMES)
        info->frames = wfx_resampled_frames(info->frames, info->rate_hz, rate_hz);
    info->rate_hz = rate_hz;
    return reader->resampler && reader->input.f64 && reader->output ? WFX_OK
                                                                    : wfx_out_of_memory(err);
}

wfx_status wfx_reader_open(const char *path, uint32_t rate_hz, wfx_reader **out, wfx_error *err)
{
    return wfx_reader_open_named(path, NULL, rate_hz, out, err);
}

wfx_status wfx_reader_open_named(const char *path, const char *name, uint32_t rate_hz,
                                 wfx_reader **out, wfx_error *err)
{
    *out = NULL;
    wfx_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return wfx_out_of_memory(err);

    wfx_status status = wfx_decoder_open_named(path, name, false, &reader->decoder, err);
    if (status == WFX_OK) {
        reader->info = reader->decoder->info;
        if (rate_hz && rate_hz != reader->info.rate_hz)
            status = start_resampling(reader, rate_hz, err);
    }
    if (status == WFX_OK)
        *out = reader;
    else
        wfx_reader_close(reader);
    return status;
}

void wfx_reader_select(wfx_reader *reader, wfx_time_range range)
{
    wfx_decoder *decoder = reader->decoder;
    wfx_decoder_select(decoder, range);
    const uint64_t end = wfx_min(decoder->info.frames, decoder->end_frame);
    if (end != WFX_UNKNOWN_FRAMES)
        reader->info.frames = wfx_resampled_frames(end - wfx_min(decoder->first_frame, end),
                                                   decoder->info.rate_hz, reader->info.rate_hz);
}

const wfx_sound_info *wfx_reader_info(const wfx_reader *reader)
{
    return &reader->info;
}

wfx_decoder *wfx_reader_decoder(const wfx_reader *reader)
{
    return reader->decoder;
}

/* Makes up to `frames` frames of output. With no input waiting, this drains the filter. */
static wfx_status resample(wfx_reader *reader, size_t frames, size_t *made, wfx_error *err)
{
    const double *channels[WFX_MAX_FILE_CHANNELS];
    for (uint32_t channel = 0; channel < reader->info.channels; channel++)
        channels[channel] = wfx_bus_f64(reader->input, channel) + reader->input_used;
    const size_t waiting = reader->input_frames - reader->input_used;
    size_t used = 0;
    const soxr_error_t error = soxr_process(reader->resampler, waiting ? channels : NULL, waiting,
                                            &used, reader->output, frames, made);
    reader->input_used += used;
    if (error)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: cannot be resampled (%s); leave out option 'rate'",
                        reader->decoder->name, error);
    return WFX_OK;
}

static wfx_status read_resampled(wfx_reader *reader, wfx_bus to, size_t frames, size_t *got,
                                 wfx_error *err)
{
    const size_t most = wfx_chunk_frames(reader->info.channels);
    for (*got = 0; *got < frames;) {
        wfx_status status = WFX_OK;
        if (reader->input_used == reader->input_frames) {
            reader->input_used = 0;
            status =
                wfx_decoder_read(reader->decoder, reader->input, most, &reader->input_frames, err);
        }
        size_t made = 0;
        if (status == WFX_OK)
            status = resample(reader, frames - *got < most ? frames - *got : most, &made, err);
        if (status != WFX_OK || (made == 0 && reader->input_frames == 0))
            return status;

        const wfx_samples output = {WFX_DOMAIN_F64, made * to.channels, {reader->output}};
        wfx_pcm()->deinterleave(wfx_bus_skip(to, *got), output);
        *got += made;
    }
    return WFX_OK;
}

wfx_status wfx_reader_read(wfx_reader *reader, wfx_bus to, size_t frames, size_t *got,
                           wfx_error *err)
{
    to.channels = reader->info.channels;
    return reader->resampler ? read_resampled(reader, to, frames, got, err)
                             : wfx_decoder_read(reader->decoder, to, frames, got, err);
}

bool wfx_reader_can_rewind(const wfx_reader *reader)
{
    return !reader->decoder->source.piped;
}

wfx_status wfx_reader_rewind(wfx_reader *reader, wfx_error *err)
{
    const wfx_sound_info *own = &reader->decoder->info;
    if (reader->resampler) {
        soxr_delete(reader->resampler);
        reader->resampler =
            wfx_resampler_create(own->rate_hz, reader->info.rate_hz, own->channels, true);
        reader->input_used = reader->input_frames = 0;
        if (!reader->resampler)
            return wfx_out_of_memory(err);
    }
    return wfx_decoder_rewind(reader->decoder, err);
}

void wfx_reader_report(const wfx_reader *reader, wfx_listener listener)
{
    wfx_decoder_report(reader->decoder, listener);
}

void wfx_reader_close(wfx_reader *reader)
{
    if (!reader)
        return;
    wfx_decoder_close(reader->decoder);
    soxr_delete(reader->resampler);
    wfx_memory_release(reader->input.f64);
    free(reader->output);
    free(reader);
}

/* AIFF, CAF, AU, compressed WAV, and libsndfile's rarer formats. */
#include <warpfx/limits.h>

#include "host/io/codec.h"

typedef struct sndfile_state {
    SNDFILE *file;
} sndfile_state;

static wfx_layout read_layout(SNDFILE *file, const SF_INFO *format)
{
    const uint32_t channels = (uint32_t)format->channels;
    int map[WFX_MAX_FILE_CHANNELS];
    if (channels <= WFX_MAX_FILE_CHANNELS &&
        sf_command(file, SFC_GET_CHANNEL_MAP_INFO, map, (int)(channels * sizeof *map)))
        return wfx_surround_of_map(map, channels);
    return (wfx_layout){0};
}

static wfx_status open_sndfile(wfx_decoder *decoder, wfx_error *err)
{
    sndfile_state *self = decoder->state;
    wfx_source *source = &decoder->source;
    const wfx_chunks *chunks = &decoder->chunks;
    SF_INFO format = {0};
    if (wfx_codec_is_mpeg(decoder))
        return WFX_OK;
    wfx_chunks_close_length(source, chunks);
    const wfx_status status =
        wfx_source_decode(source, decoder->name, 0, source->length, &format, &self->file, err);
    if (status != WFX_OK)
        return status == WFX_ERR_CONTENT ? WFX_OK : status;
    /* libsndfile would read only a part of these formats, so other codecs take them. */
    const int type = format.format & SF_FORMAT_TYPEMASK;
    if (type == SF_FORMAT_OGG || (format.format & SF_FORMAT_SUBMASK) == SF_FORMAT_MPEG_LAYER_III ||
        type == SF_FORMAT_MPEG)
        return WFX_OK;

    wfx_codec_describe(decoder, &format);
    decoder->info.layout = read_layout(self->file, &format);
    decoder->cut_short =
        !chunks->open_ended && chunks->samples.bytes > source->length - chunks->samples.at;
    if (!chunks->open_ended && format.frames != SF_COUNT_MAX)
        decoder->promised_frames = (uint64_t)format.frames;
    return WFX_OK;
}

static wfx_status read_sndfile(wfx_decoder *decoder, wfx_domain wanted, size_t frames,
                               wfx_samples *out, wfx_error *err)
{
    const sndfile_state *self = decoder->state;
    return wfx_codec_read_sndfile(decoder, self->file, wanted, frames, out, err);
}

static void close_sndfile(void *state)
{
    const sndfile_state *self = state;
    if (self->file)
        sf_close(self->file);
}

const wfx_codec wfx_codec_sndfile = {sizeof(sndfile_state), open_sndfile, read_sndfile,
                                     close_sndfile};

SNDFILE *wfx_codec_sndfile_of(const wfx_decoder *decoder)
{
    return decoder->codec == &wfx_codec_sndfile ? ((sndfile_state *)decoder->state)->file : NULL;
}

/* FLAC, by libFLAC. libsndfile has neither its 32 bits nor its channel mask. */
#include <FLAC/metadata.h>
#include <FLAC/stream_decoder.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/io/bytes.h"
#include "host/io/codec.h"

enum { ID3V1_BYTES = 128 };

typedef struct flac_state {
    FLAC__StreamDecoder *library;
    FLAC__StreamMetadata_StreamInfo stream;
    uint32_t mask;
    int32_t *block; /* interleaved, in the top bits */
    size_t block_frames, used_frames;
    const char *fault; /* the first */
    bool sound_follows_fault;
} flac_state;

static FLAC__StreamDecoderReadStatus read_bytes(const FLAC__StreamDecoder *library, FLAC__byte *to,
                                                size_t *bytes, void *context)
{
    (void)library;
    *bytes = (size_t)wfx_source_io.read(to, (sf_count_t)*bytes, &((wfx_decoder *)context)->source);
    return *bytes ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                  : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
}

static void take_metadata(const FLAC__StreamDecoder *library, const FLAC__StreamMetadata *block,
                          void *context)
{
    /* The format's own layouts, which hold unless a tag gives another. */
    static const uint32_t usual[] = {0, 0, 0x7, 0x33, 0x607, 0x60F, 0x70F, 0x63F};
    (void)library;
    wfx_decoder *decoder = context;
    flac_state *self = decoder->state;
    if (block->type == FLAC__METADATA_TYPE_STREAMINFO) {
        self->stream = block->data.stream_info;
        self->mask = usual[self->stream.channels - 1];
    } else if (block->type == FLAC__METADATA_TYPE_VORBIS_COMMENT) {
        const int found =
            FLAC__metadata_object_vorbiscomment_find_entry_from(block, 0, WFX_FLAC_MASK_TAG);
        const char *tag =
            found < 0 ? NULL : (char *)block->data.vorbis_comment.comments[found].entry;
        self->mask =
            tag ? (uint32_t)strtoul(tag + strlen(WFX_FLAC_MASK_TAG "="), NULL, 16) : self->mask;
    } else if (block->type == FLAC__METADATA_TYPE_CUESHEET) {
        decoder->has_cue_sheet = true;
    } else {
        decoder->has_application_block = true;
    }
}

static FLAC__StreamDecoderWriteStatus take_block(const FLAC__StreamDecoder *library,
                                                 const FLAC__Frame *frame,
                                                 const FLAC__int32 *const planes[], void *context)
{
    (void)library;
    flac_state *self = ((wfx_decoder *)context)->state;
    const FLAC__FrameHeader *header = &frame->header;
    const size_t channels = header->channels;
    if (!self->fault &&
        (channels != self->stream.channels || header->sample_rate != self->stream.sample_rate))
        self->fault = "its format changes";
    self->sound_follows_fault = self->fault;
    if (self->fault)
        return FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
    const uint32_t shift = 32 - header->bits_per_sample;
    for (size_t channel = 0; channel < channels; channel++)
        for (size_t i = 0; i < header->blocksize; i++)
            self->block[i * channels + channel] = (int32_t)((uint32_t)planes[channel][i] << shift);
    self->block_frames = header->blocksize;
    self->used_frames = 0;
    return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
}

static void take_fault(const FLAC__StreamDecoder *library, FLAC__StreamDecoderErrorStatus fault,
                       void *context)
{
    (void)library;
    flac_state *self = ((wfx_decoder *)context)->state;
    if (!self->fault)
        self->fault = fault == FLAC__STREAM_DECODER_ERROR_STATUS_LOST_SYNC
                          ? "no FLAC frame starts there"
                          : "a FLAC frame fails its check";
}

static wfx_status open_flac(wfx_decoder *decoder, wfx_error *err)
{
    flac_state *self = decoder->state;
    wfx_source *source = &decoder->source;
    char magic[4] = "";
    wfx_source_read(source, decoder->chunks.start, magic, sizeof magic);
    if (!wfx_id_is(magic, "fLaC"))
        return WFX_OK;
    wfx_source_set_window(source, decoder->chunks.start, source->length - decoder->chunks.start);
    FLAC__StreamDecoder *library = self->library = FLAC__stream_decoder_new();
    if (!library)
        return wfx_out_of_memory(err);
    FLAC__stream_decoder_set_metadata_respond(library, FLAC__METADATA_TYPE_VORBIS_COMMENT);
    FLAC__stream_decoder_set_metadata_respond(library, FLAC__METADATA_TYPE_CUESHEET);
    FLAC__stream_decoder_set_metadata_respond(library, FLAC__METADATA_TYPE_APPLICATION);
    if (FLAC__stream_decoder_init_stream(library, read_bytes, NULL, NULL, NULL, NULL, take_block,
                                         take_metadata, take_fault, decoder))
        return wfx_out_of_memory(err);
    const FLAC__StreamMetadata_StreamInfo *stream = &self->stream;
    if (!FLAC__stream_decoder_process_until_end_of_metadata(library) || !stream->channels)
        return wfx_codec_damaged(decoder, "its header cannot be read", err);

    const uint32_t bits = stream->bits_per_sample;
    const int subtype = bits <= 8    ? SF_FORMAT_PCM_S8
                        : bits <= 16 ? SF_FORMAT_PCM_16
                        : bits <= 24 ? SF_FORMAT_PCM_24
                                     : SF_FORMAT_PCM_32;
    wfx_codec_describe(decoder, &(SF_INFO){stream->total_samples ? (sf_count_t)stream->total_samples
                                                                 : SF_COUNT_MAX,
                                           (int)stream->sample_rate, (int)stream->channels,
                                           .format = SF_FORMAT_FLAC | subtype});
    decoder->info.layout = wfx_layout_of_mask(self->mask, stream->channels);
    decoder->promised_frames = stream->total_samples;
    self->block =
        reallocarray(NULL, FLAC__MAX_BLOCK_SIZE + 1, stream->channels * sizeof *self->block);
    return self->block ? WFX_OK : wfx_out_of_memory(err);
}

/* An error after the declared length is ignored: it is only a tag, or the rest of a recording's
 * last block. */
static wfx_status check_end(wfx_decoder *decoder, wfx_error *err)
{
    const flac_state *self = decoder->state;
    if (self->sound_follows_fault || decoder->frames_read < decoder->promised_frames)
        return wfx_codec_damaged(decoder, self->fault ? self->fault : "its header promises more",
                                 err);
    char last[3] = "";
    wfx_source_read(&decoder->source, decoder->source.length - ID3V1_BYTES, last, sizeof last);
    decoder->cut_short =
        self->fault && !decoder->promised_frames && memcmp(last, "TAG", sizeof last) != 0;
    return WFX_OK;
}

static wfx_status read_flac(wfx_decoder *decoder, wfx_domain wanted, size_t frames,
                            wfx_samples *out, wfx_error *err)
{
    flac_state *self = decoder->state;
    while (self->used_frames == self->block_frames)
        if (FLAC__stream_decoder_get_state(self->library) >= FLAC__STREAM_DECODER_END_OF_STREAM ||
            !FLAC__stream_decoder_process_single(self->library))
            return check_end(decoder, err);
    const size_t channels = decoder->info.channels;
    frames = wfx_min(frames, self->block_frames - self->used_frames);
    *out = (wfx_samples){
        wfx_encoding_domain(decoder->encoding, wanted), frames * channels, {decoder->samples}};
    wfx_pcm()->unpack(*out, self->block + self->used_frames * channels, sizeof *self->block);
    self->used_frames += frames;
    return WFX_OK;
}

static void close_flac(void *state)
{
    const flac_state *self = state;
    if (self->library)
        FLAC__stream_decoder_delete(self->library);
    free(self->block);
}

const wfx_codec wfx_codec_flac = {sizeof(flac_state), open_flac, read_flac, close_flac};

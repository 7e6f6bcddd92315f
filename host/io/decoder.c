#include "host/io/decoder.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/io/surround.h"
#include "host/io/transfer.h"
#include "kernels/cpu/pcm/pcm.h"

static wfx_status start(wfx_decoder *decoder, const char *path, wfx_error *err)
{
    const SF_INFO *format = &decoder->format;
    wfx_status status = wfx_source_open(&decoder->source, path, decoder->name, err);
    if (status == WFX_OK)
        status = wfx_header_read(decoder->name, &decoder->source, &decoder->header,
                                 &decoder->format, &decoder->file, err);
    if (status != WFX_OK)
        return status;

    const bool unknown = decoder->source.piped || format->frames == SF_COUNT_MAX;
    decoder->chunks_before_end = decoder->header.chunks.count;
    decoder->info = (wfx_sound_info){
        .rate_hz = (uint32_t)format->samplerate,
        .channels = (uint32_t)format->channels,
        .frames = unknown ? WFX_UNKNOWN_FRAMES : (uint64_t)format->frames,
        .container = wfx_container_name(format->format),
        .encoding = wfx_encoding_of(format->format)->name,
        .layout = wfx_layout_of_mask(decoder->header.channel_mask, (uint32_t)format->channels),
    };
    decoder->info.layout.b_format = decoder->header.b_format;

    decoder->packed = wfx_chunk_allocate(decoder->info.channels, sizeof(int32_t));
    decoder->samples = wfx_chunk_allocate(decoder->info.channels, sizeof(double));
    return decoder->packed && decoder->samples ? WFX_OK : wfx_out_of_memory(err);
}

wfx_status wfx_decoder_open(const char *path, wfx_decoder **out, wfx_error *err)
{
    *out = NULL;
    wfx_decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder)
        return wfx_out_of_memory(err);
    decoder->source.fd = -1;
    decoder->name = strdup(strcmp(path, "-") ? path : "standard input");

    const wfx_status status = decoder->name ? start(decoder, path, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        *out = decoder;
    else
        wfx_decoder_close(decoder);
    return status;
}

/* Reads up to a chunk, in float64 only if the file has it and `wanted` can hold it. */
static wfx_samples read_chunk(const wfx_decoder *decoder, wfx_domain wanted, size_t frames)
{
    const wfx_encoding *encoding = wfx_encoding_of(decoder->format.format);
    const size_t channels = decoder->info.channels;
    const bool wide =
        encoding->subtype == SF_FORMAT_DOUBLE || (encoding->bits > 24 && wanted == WFX_DOMAIN_F64);
    wfx_samples chunk = {.domain = wide ? WFX_DOMAIN_F64 : WFX_DOMAIN_F32, .f32 = decoder->samples};
    SNDFILE *file = decoder->file;

    if (!wfx_is_raw(decoder->format.format)) {
        const sf_count_t got = wide ? sf_readf_double(file, chunk.f64, (sf_count_t)frames)
                                    : sf_readf_float(file, chunk.f32, (sf_count_t)frames);
        chunk.count = got > 0 ? (size_t)got * channels : 0;
        if (decoder->header.ogg_order)
            wfx_surround_reorder(chunk.f32, chunk.count, decoder->info.channels, false);
        return chunk;
    }
    const size_t frame_bytes = encoding->bytes * channels;
    const sf_count_t bytes = sf_read_raw(file, encoding->bits ? decoder->packed : decoder->samples,
                                         (sf_count_t)(frames * frame_bytes));
    chunk.count = (size_t)bytes / frame_bytes * channels;
    if (encoding->bits)
        wfx_pcm()->unpack(chunk, decoder->packed, encoding->bytes);
    return chunk;
}

/* Some programs put 24 bits at the wrong end of 32, which would play 48 dB down and rectified. */
static bool padding_is_used(const wfx_decoder *decoder, size_t count)
{
    if (!decoder->header.padding_mask || !wfx_is_raw(decoder->format.format))
        return false;
    const uint32_t *words = decoder->packed;
    uint32_t used = 0;
    for (size_t i = 0; i < count; i++)
        used |= words[i];
    return used & decoder->header.padding_mask;
}

/* Zeroes what would not be finite in a domain, and returns how many. */
static size_t zero_not_finite(wfx_samples chunk, wfx_domain domain)
{
    const double limit = domain == WFX_DOMAIN_F64 ? DBL_MAX : FLT_MAX;
    if (wfx_pcm()->measure(chunk).peak <= limit)
        return 0;
    size_t zeroed = 0;
    for (size_t i = 0; i < chunk.count; i++) {
        const bool wide = chunk.domain == WFX_DOMAIN_F64;
        if (fabs(wide ? chunk.f64[i] : chunk.f32[i]) <= limit)
            continue;
        if (wide)
            chunk.f64[i] = 0;
        else
            chunk.f32[i] = 0;
        zeroed++;
    }
    return zeroed;
}

static wfx_status check_chunk(const wfx_decoder *decoder, size_t count, wfx_error *err)
{
    SNDFILE *file = decoder->file;
    if (decoder->source.error)
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot read it: %s; check the disk", decoder->name,
                        strerror(decoder->source.error));
    if (sf_error(file) != SF_ERR_NO_ERROR)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is damaged or cut short after frame %" PRIu64
                        " (%s); copy or export it again",
                        decoder->name, decoder->frames_read, sf_strerror(file));
    if (padding_is_used(decoder, count))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has sound in the bits that its header calls padding, so its level is "
                        "unknown; export it again as ordinary PCM or float",
                        decoder->name);
    return WFX_OK;
}

wfx_status wfx_decoder_read(wfx_decoder *decoder, wfx_bus to, size_t frames, size_t *got,
                            wfx_error *err)
{
    const size_t most = wfx_chunk_frames(decoder->info.channels);
    for (*got = 0; *got < frames && !decoder->ended;) {
        const size_t wanted = frames - *got < most ? frames - *got : most;
        const wfx_samples chunk = read_chunk(decoder, to.domain, wanted);
        const size_t arrived = chunk.count / decoder->info.channels;
        decoder->frames_read += arrived;
        decoder->ended = arrived < wanted;
        if (decoder->ended && decoder->source.piped)
            wfx_chunks_continue(&decoder->source, &decoder->header.chunks);

        const wfx_status status = check_chunk(decoder, chunk.count, err);
        if (status != WFX_OK)
            return status;
        if (!wfx_encoding_of(decoder->format.format)->bits)
            decoder->not_finite += zero_not_finite(chunk, to.domain);
        wfx_pcm()->deinterleave(wfx_bus_skip(to, *got), chunk);
        *got += arrived;
    }
    return WFX_OK;
}

static void report_remains(const wfx_decoder *decoder, wfx_listener listener)
{
    const wfx_chunks *chunks = &decoder->header.chunks;
    wfx_losses late = {0};
    for (size_t i = decoder->chunks_before_end; i < chunks->count; i++)
        if (!wfx_chunk_is_structure(&chunks->others[i]))
            wfx_losses_add_chunk(&late, &chunks->others[i], "");
    wfx_losses_tell(&late, decoder->name,
                    "metadata after the samples is kept only from a file, not from a pipe",
                    listener);
    if (chunks->stray_bytes)
        wfx_tell(listener, WFX_WARNING,
                 "%s: goes on for %s%" PRId64 " bytes that its header does not account for, which "
                 "are left out; if sound is missing, repair the header",
                 decoder->name, decoder->source.piped ? "at least " : "", chunks->stray_bytes);
}

void wfx_decoder_report(const wfx_decoder *decoder, wfx_listener listener)
{
    const wfx_header *header = &decoder->header;
    report_remains(decoder, listener);
    if (decoder->ended && (header->cut_short || decoder->frames_read < header->promised_frames))
        wfx_tell(listener, WFX_WARNING,
                 "%s: is cut short, ending after %" PRIu64
                 " frames when it promises more; copy or export it again",
                 decoder->name, decoder->frames_read);
    if (decoder->not_finite)
        wfx_tell(listener, WFX_WARNING,
                 "%s: %" PRIu64 " %s not finite (NaN or infinity), read as 0", decoder->name,
                 decoder->not_finite, decoder->not_finite == 1 ? "sample was" : "samples were");
}

void wfx_decoder_close(wfx_decoder *decoder)
{
    if (!decoder)
        return;
    if (decoder->file)
        sf_close(decoder->file);
    wfx_source_close(&decoder->source);
    free(decoder->packed);
    free(decoder->samples);
    free(decoder->name);
    free(decoder);
}

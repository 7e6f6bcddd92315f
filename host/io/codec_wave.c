/* WAV, RF64 and W64 whose samples need no codec. libsndfile reads them as a bare stream, so that
 * neither a placeholder length nor a faulty chunk can stop it. */
#include <stdatomic.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/io/bytes.h"
#include "host/io/codec.h"
#include "host/io/decoder.h"
#include "host/io/wave.h"

enum {
    MIN_PART_SAMPLES = 1 << 16, /* a smaller part is decoded before another thread has woken */
    PROBE_WORDS = 4096,
    MAX_PIPE_PROBE_BYTES = 256 << 10,
};

typedef struct wave_format {
    uint64_t tag, channels, rate_hz, frame_bytes, bits, valid_bits;
} wave_format;

typedef struct wave_state {
    SNDFILE *file;
    SF_INFO bare; /* as libsndfile is told it */
    bool simd;    /* our kernels convert it */
    void *packed; /* one chunk */

    /* 32-bit words that hold fewer bits, at the top as WAV asks, or at the bottom as ALSA has them.
     */
    unsigned spare_bits;
    bool at_bottom;
} wave_state;

static wave_format read_format(wfx_decoder *decoder, const wfx_chunk *chunk)
{
    unsigned char fmt[WFX_WAVE_EXTENSIBLE_BYTES] = {0};
    wfx_source_read(&decoder->source, chunk->at, fmt, wfx_min(sizeof fmt, (uint64_t)chunk->bytes));
    const bool big = decoder->chunks.family == WFX_FAMILY_RIFX;
    wave_format wave = {wfx_load(fmt, 2, big), wfx_load(fmt + 2, 2, big), wfx_load(fmt + 4, 4, big),
                        wfx_load(fmt + 12, 2, big), .bits = wfx_load(fmt + 14, 2, big)};
    if (wave.tag == WFX_WAVE_EXTENSIBLE) {
        wfx_layout *layout = &decoder->info.layout;
        wave.valid_bits = wfx_load(fmt + 18, 2, big);
        wave.tag = wfx_load(fmt + 24, 4, big);
        *layout = wfx_layout_of_mask((uint32_t)wfx_load(fmt + 20, 4, big), (uint32_t)wave.channels);
        layout->b_format = !memcmp(fmt + 28, WFX_WAVE_B_FORMAT_GUID, WFX_WAVE_GUID_BYTES);
    }
    return wave;
}

/* libsndfile's subtype for samples that need no codec, or 0. */
static int plain_subtype(const wave_format *wave)
{
    static const int integers[] = {0, SF_FORMAT_PCM_U8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24,
                                   SF_FORMAT_PCM_32};
    switch (wave->tag) {
    case WFX_WAVE_PCM:
        return wave->bits <= 32 ? integers[(wave->bits + 7) / 8] : 0;
    case WFX_WAVE_FLOAT:
        return wave->bits == 32 ? SF_FORMAT_FLOAT : wave->bits == 64 ? SF_FORMAT_DOUBLE : 0;
    case WFX_WAVE_ALAW:
        return wave->bits == 8 ? SF_FORMAT_ALAW : 0;
    case WFX_WAVE_ULAW:
        return wave->bits == 8 ? SF_FORMAT_ULAW : 0;
    default:
        return 0;
    }
}

static bool fits_top(uint32_t word, unsigned spare_bits)
{
    return word << (32 - spare_bits) == 0;
}

/* The spare bits are zero, or repeat the sign. */
static bool fits_bottom(uint32_t word, unsigned spare_bits)
{
    return word >> (32 - spare_bits) == 0 || ~word >> (31 - spare_bits) == 0;
}

/* Headers are unreliable on this, so the first word that fits only one way decides. */
static void find_alignment(wfx_decoder *decoder, wave_state *self, int64_t bytes)
{
    uint32_t words[PROBE_WORDS];
    if (decoder->source.piped && bytes > MAX_PIPE_PROBE_BYTES)
        bytes = MAX_PIPE_PROBE_BYTES;
    for (int64_t at = 0; at < bytes; at += (int64_t)sizeof words) {
        const size_t got = wfx_source_read(&decoder->source, decoder->chunks.samples.at + at, words,
                                           wfx_min(sizeof words, (uint64_t)(bytes - at)));
        for (size_t i = 0; i < got / sizeof *words; i++) {
            if (fits_top(words[i], self->spare_bits) != fits_bottom(words[i], self->spare_bits)) {
                self->at_bottom = fits_bottom(words[i], self->spare_bits);
                return;
            }
        }
    }
}

/* Moves the samples to the top of their words. False if any has sound in its spare bits. */
static bool align(const wave_state *self, size_t count)
{
    uint32_t *words = self->packed;
    bool fit = true;
    for (size_t i = 0; i < count; i++) {
        fit &= (self->at_bottom ? fits_bottom : fits_top)(words[i], self->spare_bits);
        words[i] <<= self->at_bottom ? self->spare_bits : 0;
    }
    return fit;
}

static wfx_status unknown_level(const wfx_decoder *decoder, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: has sound in the bits that its header calls padding, so its level is "
                    "unknown; export it again as ordinary PCM or float",
                    decoder->name);
}

static wfx_status find_spare_bits(wfx_decoder *decoder, wave_format *wave, wfx_error *err)
{
    wave_state *self = decoder->state;
    const uint64_t word_bytes = wave->frame_bytes / wave->channels;
    const bool little_pcm = wave->tag == WFX_WAVE_PCM && decoder->chunks.family != WFX_FAMILY_RIFX;
    if (little_pcm && word_bytes == 4 && wave->bits > 16 && wave->bits <= 24) {
        self->at_bottom = true; /* as from arecord */
        wave->valid_bits = wave->bits;
        wave->bits = 32;
    }
    if (little_pcm && wave->bits == 32 && wave->valid_bits > 0 && wave->valid_bits < 32)
        self->spare_bits = 32 - (unsigned)wave->valid_bits;
    if (word_bytes <= (wave->bits + 7) / 8)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: keeps %u-bit samples in %u bytes each without saying where; export it "
                    "again as ordinary PCM or float",
                    decoder->name, (unsigned)wave->bits, (unsigned)word_bytes);
}

static int container_type(const wfx_chunks *chunks)
{
    if (chunks->family == WFX_FAMILY_W64)
        return SF_FORMAT_W64;
    return wfx_chunks_find(chunks, "ds64") ? SF_FORMAT_RF64 : SF_FORMAT_WAV;
}

static wfx_status open_samples(wfx_decoder *decoder, const wave_format *wave, wfx_error *err)
{
    wave_state *self = decoder->state;
    const wfx_chunks *chunks = &decoder->chunks;
    const int64_t present = decoder->source.length - chunks->samples.at;
    int64_t bytes = present;
    if (!chunks->open_ended) {
        bytes = chunks->samples.bytes < bytes ? chunks->samples.bytes : bytes;
        decoder->promised_frames =
            (uint64_t)chunks->samples.bytes / ((wave->bits + 7) / 8 * wave->channels);
    }
    if (self->spare_bits)
        find_alignment(decoder, self, bytes);

    const int storage = plain_subtype(wave) |
                        (chunks->family == WFX_FAMILY_RIFX ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
    self->bare = (SF_INFO){.samplerate = (int)wave->rate_hz,
                           .channels = (int)wave->channels,
                           .format = SF_FORMAT_RAW | storage};
    /* Where a pipe's samples end is known only once it has got there. */
    SF_INFO format = self->bare;
    const wfx_status status =
        wfx_source_decode(&decoder->source, decoder->name, chunks->samples.at,
                          decoder->source.piped ? present : bytes, &format, &self->file, err);
    if (status != WFX_OK)
        return status;
    format.format = container_type(chunks) | storage;
    self->simd = wfx_is_raw(format.format);
    if (self->at_bottom && self->spare_bits >= 8)
        format.format = container_type(chunks) | SF_FORMAT_PCM_24;
    wfx_codec_describe(decoder, &format);
    self->packed = wfx_chunk_allocate(decoder->info.channels, sizeof(int32_t));
    return self->packed ? WFX_OK : wfx_out_of_memory(err);
}

static wfx_status open_wave(wfx_decoder *decoder, wfx_error *err)
{
    const wfx_chunk *fmt = wfx_chunks_find(&decoder->chunks, "fmt ");
    if (!fmt || !wfx_family_is_wave(decoder->chunks.family))
        return WFX_OK;
    wave_format wave = read_format(decoder, fmt);
    wfx_status status = wfx_codec_check_limits(decoder->name, wave.channels, wave.rate_hz, err);
    if (status != WFX_OK || !plain_subtype(&wave) || !decoder->chunks.samples.at)
        return status;
    status = find_spare_bits(decoder, &wave, err);
    return status == WFX_OK ? open_samples(decoder, &wave, err) : status;
}

/* How many of so many frames a pipe has before its chunks. */
static size_t frames_before_trailer(wfx_decoder *decoder, size_t frames)
{
    wfx_source *source = &decoder->source;
    wfx_chunks *chunks = &decoder->chunks;
    if (chunks->open_ended || decoder->frames_read < decoder->promised_frames)
        return chunks->open_ended
                   ? frames
                   : wfx_min(frames, decoder->promised_frames - decoder->frames_read);
    wfx_source_hold_trailer(source);
    if (!wfx_chunks_overrun(source, chunks)) {
        wfx_chunks_continue(source, chunks);
        return 0;
    }
    chunks->open_ended = chunks->overrun = true;
    source->holding = NULL;
    return frames;
}

static wfx_status read_wave(wfx_decoder *decoder, wfx_domain wanted, size_t frames,
                            wfx_samples *out, wfx_error *err)
{
    const wave_state *self = decoder->state;
    if (decoder->source.piped && (frames = frames_before_trailer(decoder, frames)) == 0)
        return WFX_OK;
    if (!self->simd)
        return wfx_codec_read_sndfile(decoder, self->file, wanted, frames, out, err);

    const wfx_encoding *stored = wfx_encoding_of(self->bare.format);
    const size_t channels = decoder->info.channels, frame_bytes = stored->bytes * channels;
    const sf_count_t bytes = sf_read_raw(self->file, stored->bits ? self->packed : decoder->samples,
                                         (sf_count_t)(frames * frame_bytes));
    *out = (wfx_samples){wfx_encoding_domain(stored, wanted),
                         (size_t)bytes / frame_bytes * channels,
                         {decoder->samples}};
    if (self->spare_bits && !align(self, out->count))
        return unknown_level(decoder, err);
    if (stored->bits)
        wfx_pcm()->unpack(*out, self->packed, stored->bytes);
    return WFX_OK;
}

static void close_wave(void *state)
{
    wave_state *self = state;
    if (self->file)
        sf_close(self->file);
    free(self->packed);
}

const wfx_codec wfx_codec_wave = {sizeof(wave_state), open_wave, read_wave, close_wave};

void wfx_codec_wave_seek(wfx_decoder *decoder)
{
    const wave_state *self = decoder->state;
    const uint64_t frame = wfx_min(decoder->first_frame, decoder->info.frames);
    if (frame && decoder->codec == &wfx_codec_wave && !decoder->source.piped &&
        sf_seek(self->file, (sf_count_t)frame, SEEK_SET) >= 0)
        decoder->frames_read = frame;
}

typedef struct parallel_read {
    const wfx_decoder *whole;
    wfx_bus to;
    size_t share_frames;
    atomic_size_t sound_frames; /* of the parts that were decoded with no error */
} parallel_read;

/* Uncompressed samples can be read from any position, so each thread decodes a part. */
static void read_part(void *context, size_t index, unsigned thread)
{
    (void)thread;
    parallel_read *work = context;
    const size_t frames = work->share_frames;
    wfx_decoder own = *work->whole;
    wave_state state = *(wave_state *)own.state;
    const int64_t bytes =
        (int64_t)(frames * own.info.channels * wfx_encoding_of(state.bare.format)->bytes);
    own.state = &state;
    state.file = NULL;
    state.packed = wfx_chunk_allocate(own.info.channels, sizeof(int32_t));
    own.samples = wfx_chunk_allocate(own.info.channels, sizeof(double));

    size_t got = 0;
    wfx_error err;
    if (state.packed && own.samples &&
        wfx_source_decode(&own.source, own.name, own.source.window.start + (int64_t)index * bytes,
                          bytes, &state.bare, &state.file, &err) == WFX_OK &&
        wfx_decoder_read(&own, wfx_bus_skip(work->to, index * frames), frames, &got, &err) ==
            WFX_OK &&
        !own.not_finite)
        work->sound_frames += got;
    close_wave(&state);
    free(own.samples);
}

size_t wfx_decoder_read_parallel(wfx_decoder *decoder, const wfx_host *host, wfx_bus to)
{
    const wfx_sound_info *info = &decoder->info;
    const wave_state *self = decoder->state;
    if (decoder->codec != &wfx_codec_wave || !self->simd || info->frames == WFX_UNKNOWN_FRAMES)
        return 0;
    const size_t shares = wfx_min(wfx_min(host->threads, info->frames),
                                  info->frames * info->channels / MIN_PART_SAMPLES);
    if (shares < 2)
        return 0;

    parallel_read work = {.whole = decoder, .to = to, .share_frames = info->frames / shares};
    const size_t frames = shares * work.share_frames;
    host->parallel(host, shares, read_part, &work);
    if (work.sound_frames < frames || sf_seek(self->file, (sf_count_t)frames, SEEK_SET) < 0)
        return 0;
    return decoder->frames_read = frames;
}

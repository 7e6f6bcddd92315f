#include "host/io/decoder.h"

#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernels/cpu/pcm/pcm.h"

static wfx_status open_descriptor(wfx_decoder *decoder, const char *path, wfx_error *err)
{
    const char *name = decoder->name;
    decoder->fd =
        strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(0, F_DUPFD_CLOEXEC, 0);
    struct stat file;
    if (decoder->fd < 0 || fstat(decoder->fd, &file) != 0)
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot open: %s; check the %s", name,
                        strerror(errno), errno == EACCES ? "permissions" : "path");
    if (S_ISDIR(file.st_mode))
        return wfx_fail(err, WFX_ERR_FILE, "%s: is a folder; name a sound file in it", name);
    if (S_ISREG(file.st_mode) && file.st_size == 0)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: is empty; copy or export it again", name);
    if (isatty(decoder->fd))
        return wfx_fail(err, WFX_ERR_FILE, "%s: is a terminal; pipe WAV in, or name a file", name);
    return WFX_OK;
}

/* libsndfile closes a descriptor that it fails to open, whatever it is told, so it gets its own. */
static wfx_status open_sound(const wfx_decoder *decoder, SF_INFO *format, SNDFILE **out,
                             wfx_error *err)
{
    *out = sf_open_fd(fcntl(decoder->fd, F_DUPFD_CLOEXEC, 0), SFM_READ, format, SF_TRUE);
    return *out ? WFX_OK : wfx_header_refusal(decoder->name, err);
}

/* libsndfile believes a placeholder length, so the samples are opened again as a bare stream. */
static wfx_status open_headless(wfx_decoder *decoder, wfx_error *err)
{
    SF_INFO bare = decoder->format;
    bare.format = SF_FORMAT_RAW | (bare.format & SF_FORMAT_SUBMASK) |
                  ((bare.format & SF_FORMAT_ENDMASK) ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
    sf_count_t start = lseek(decoder->fd, 0, SEEK_CUR);
    lseek(decoder->fd, 0, SEEK_SET);
    const wfx_status status = open_sound(decoder, &bare, &decoder->headless, err);
    if (status == WFX_OK && decoder->format.seekable) {
        const sf_count_t frame_bytes =
            (sf_count_t)wfx_encoding_of(bare.format)->bytes * bare.channels;
        decoder->info.frames = (uint64_t)((lseek(decoder->fd, 0, SEEK_END) - start) / frame_bytes);
        sf_command(decoder->headless, SFC_SET_RAW_START_OFFSET, &start, sizeof start);
        sf_seek(decoder->headless, 0, SEEK_SET);
    }
    return status;
}

static wfx_status start(wfx_decoder *decoder, const char *path, wfx_error *err)
{
    const SF_INFO *format = &decoder->format;
    wfx_status status = open_descriptor(decoder, path, err);
    if (status != WFX_OK)
        return status;
    status = open_sound(decoder, &decoder->format, &decoder->file, err);

    /* libsndfile misreads some other containers when it cannot seek. */
    const int type = format->format & SF_FORMAT_TYPEMASK;
    const bool piped = lseek(decoder->fd, 0, SEEK_CUR) < 0;
    if (piped && (status != WFX_OK || (type != SF_FORMAT_WAV && type != SF_FORMAT_WAVEX)))
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "%s: no readable WAV came down the pipe; send PCM or float WAV, or name a file",
            decoder->name);
    if (status == WFX_OK)
        status = wfx_header_inspect(decoder->name, decoder->file, format, &decoder->header, err);
    if (status != WFX_OK)
        return status;

    decoder->info = (wfx_sound_info){
        .rate_hz = (uint32_t)format->samplerate,
        .channels = (uint32_t)format->channels,
        .frames =
            piped || format->frames == SF_COUNT_MAX ? WFX_UNKNOWN_FRAMES : (uint64_t)format->frames,
        .container = wfx_container_name(format->format),
        .encoding = wfx_encoding_of(format->format)->name,
    };

    decoder->packed = wfx_chunk_allocate(decoder->info.channels, sizeof(int32_t));
    decoder->samples = wfx_chunk_allocate(decoder->info.channels, sizeof(double));
    if (!decoder->packed || !decoder->samples)
        return wfx_out_of_memory(err);
    return decoder->header.open_ended ? open_headless(decoder, err) : WFX_OK;
}

wfx_status wfx_decoder_open(const char *path, wfx_decoder **out, wfx_error *err)
{
    *out = NULL;
    wfx_decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder)
        return wfx_out_of_memory(err);
    decoder->fd = -1;
    decoder->name = strdup(strcmp(path, "-") ? path : "standard input");

    const wfx_status status = decoder->name ? start(decoder, path, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        *out = decoder;
    else
        wfx_decoder_close(decoder);
    return status;
}

static SNDFILE *sample_source(const wfx_decoder *decoder)
{
    return decoder->headless ? decoder->headless : decoder->file;
}

/* Reads up to a chunk, in float64 only if the file has it and `wanted` can hold it. */
static wfx_samples read_chunk(const wfx_decoder *decoder, wfx_domain wanted, size_t frames)
{
    const wfx_encoding *encoding = wfx_encoding_of(decoder->format.format);
    const size_t channels = decoder->info.channels;
    const bool wide =
        encoding->subtype == SF_FORMAT_DOUBLE || (encoding->bits > 24 && wanted == WFX_DOMAIN_F64);
    wfx_samples chunk = {.domain = wide ? WFX_DOMAIN_F64 : WFX_DOMAIN_F32, .f32 = decoder->samples};
    SNDFILE *file = sample_source(decoder);

    if (!wfx_is_raw(decoder->format.format)) {
        const sf_count_t got = wide ? sf_readf_double(file, chunk.f64, (sf_count_t)frames)
                                    : sf_readf_float(file, chunk.f32, (sf_count_t)frames);
        chunk.count = got > 0 ? (size_t)got * channels : 0;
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
    SNDFILE *file = sample_source(decoder);
    if (sf_error(file) != SF_ERR_NO_ERROR)
        return wfx_fail(err, sf_error(file) == SF_ERR_SYSTEM ? WFX_ERR_FILE : WFX_ERR_CONTENT,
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

void wfx_decoder_report(const wfx_decoder *decoder, wfx_listener listener)
{
    /* An MP3's length may be an estimate. */
    const SF_INFO *format = &decoder->format;
    const bool promised = !decoder->header.open_ended && format->frames != SF_COUNT_MAX &&
                          (format->format & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG;
    if (decoder->ended && (decoder->header.cut_short ||
                           (promised && decoder->frames_read < (uint64_t)format->frames)))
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
    if (decoder->headless)
        sf_close(decoder->headless);
    if (decoder->file)
        sf_close(decoder->file);
    if (decoder->fd >= 0)
        close(decoder->fd);
    free(decoder->packed);
    free(decoder->samples);
    free(decoder->name);
    free(decoder);
}

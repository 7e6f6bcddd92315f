#include "host/io/container.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include <warpfx/limits.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The first are in the order of wfx_sample_format, and the last stands for any other. */
static const wfx_encoding encodings[] = {
    {"pcm16", SF_FORMAT_PCM_16, 16, 2},      {"pcm24", SF_FORMAT_PCM_24, 24, 3},
    {"pcm32", SF_FORMAT_PCM_32, 32, 4},      {"float", SF_FORMAT_FLOAT, 0, 4},
    {"double", SF_FORMAT_DOUBLE, 0, 8},      {"pcm8", SF_FORMAT_PCM_S8, 8, 1},
    {"pcm8", SF_FORMAT_PCM_U8, 8, 1},        {"vorbis", SF_FORMAT_VORBIS, 0, 0},
    {"opus", SF_FORMAT_OPUS, 0, 0},          {"mp3", SF_FORMAT_MPEG_LAYER_III, 0, 0},
    {"mp2", SF_FORMAT_MPEG_LAYER_II, 0, 0},  {"alac16", SF_FORMAT_ALAC_16, 16, 0},
    {"alac20", SF_FORMAT_ALAC_20, 20, 0},    {"alac24", SF_FORMAT_ALAC_24, 24, 0},
    {"alac32", SF_FORMAT_ALAC_32, 32, 0},    {"ulaw", SF_FORMAT_ULAW, 16, 0},
    {"alaw", SF_FORMAT_ALAW, 16, 0},         {"ima-adpcm", SF_FORMAT_IMA_ADPCM, 16, 0},
    {"ms-adpcm", SF_FORMAT_MS_ADPCM, 16, 0}, {"compressed", 0, 0, 0},
};

enum { ANY = WFX_MAX_FILE_CHANNELS };

static const uint32_t opus_rates_hz[] = {8000, 12000, 16000, 24000, 48000, 0};
static const uint32_t mp3_rates_hz[] = {8000,  11025, 12000, 16000, 22050,
                                        24000, 32000, 44100, 48000, 0};

static const wfx_container containers[] = {
    {"WAV",
     {"wav", "bwf", "wave", "amb"},
     SF_FORMAT_WAV,
     .max_channels = ANY,
     .ends_at_4_gib = true},
    {"RF64", {"rf64"}, SF_FORMAT_RF64, .max_channels = ANY},
    {"W64", {"w64"}, SF_FORMAT_W64, .max_channels = ANY},
    {"AIFF", {"aiff", "aif", "aifc"}, SF_FORMAT_AIFF, .max_channels = ANY, .ends_at_4_gib = true},
    {"CAF", {"caf"}, SF_FORMAT_CAF, .max_channels = ANY},
    {"AU", {"au", "snd"}, SF_FORMAT_AU, .max_channels = ANY},
    {"FLAC", {"flac"}, SF_FORMAT_FLAC, .max_channels = 8, .max_rate_hz = 655350},
    {"Ogg", {"ogg", "oga"}, SF_FORMAT_OGG, SF_FORMAT_VORBIS, 255, .max_rate_hz = 192000},
    {"Opus", {"opus"}, SF_FORMAT_OGG, SF_FORMAT_OPUS, 255, .rates_hz = opus_rates_hz},
    {"MP3", {"mp3"}, SF_FORMAT_MPEG, SF_FORMAT_MPEG_LAYER_III, 2, .rates_hz = mp3_rates_hz},
};

static const char *const read_only_extensions[] = {
    "3gp",  "aac", "ac3",  "alac", "amr",  "ape",  "avi", "dff", "dsf", "dts",
    "eac3", "flv", "m2ts", "m4a",  "m4b",  "m4r",  "m4v", "mka", "mkv", "mov",
    "mp2",  "mp4", "mpc",  "mpeg", "mpg",  "mts",  "mxf", "ogv", "shn", "sph",
    "spx",  "tak", "tta",  "voc",  "weba", "webm", "wma", "wmv", "wv",  NULL};

const wfx_container *const wfx_wav = &containers[0], *const wfx_rf64 = &containers[1];

const wfx_encoding *wfx_encoding_of(int format)
{
    const wfx_encoding *encoding = encodings;
    while (encoding->subtype && encoding->subtype != (format & SF_FORMAT_SUBMASK))
        encoding++;
    return encoding;
}

const char *wfx_container_name(int format)
{
    const int type = format & SF_FORMAT_TYPEMASK;
    for (size_t i = 0; i < COUNT_OF(containers); i++) {
        if (containers[i].type == (type == SF_FORMAT_WAVEX ? SF_FORMAT_WAV : type))
            return containers[i].name;
    }
    SF_FORMAT_INFO other = {.format = type};
    sf_command(NULL, SFC_GET_FORMAT_INFO, &other, sizeof other);
    return other.name ? other.name : "unknown";
}

/* WAV, and its variants for large files. */
static bool is_wave(int format)
{
    const int type = format & SF_FORMAT_TYPEMASK;
    return type == SF_FORMAT_WAV || type == SF_FORMAT_WAVEX || type == SF_FORMAT_RF64 ||
           type == SF_FORMAT_W64;
}

bool wfx_is_raw(int format)
{
    return is_wave(format) && (format & SF_FORMAT_ENDMASK) != SF_ENDIAN_BIG &&
           wfx_encoding_of(format)->bytes > 1;
}

size_t wfx_chunk_frames(uint32_t channels)
{
    /* A power of two, so that it divides the engine's blocks. */
    size_t frames = (256 << 10) / sizeof(float);
    for (uint32_t room = 1; room < channels; room *= 2)
        frames /= 2;
    return frames;
}

void *wfx_chunk_allocate(uint32_t channels, size_t sample_bytes)
{
    /* On AMD processors the kernel copies several times slower when the target lies just after the
     * source within a page. Starting on a page, a buffer is clear of that by any header's size. */
    void *chunk = NULL;
    const size_t bytes = wfx_chunk_frames(channels) * channels * sample_bytes;
    return posix_memalign(&chunk, 4096, bytes) == 0 ? chunk : NULL;
}

void wfx_list_add(char *list, size_t capacity, const char *prefix, const char *item)
{
    const size_t used = strlen(list);
    snprintf(list + used, capacity - used, "%s%s%s", used ? ", " : "", prefix, item);
}

SNDFILE *wfx_sound_open(const SF_VIRTUAL_IO *io, int mode, SF_INFO *format, void *context,
                        wfx_error *err)
{
    /* libsndfile keeps its open error in a global, which any other thread's open clears. */
    static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
    SF_VIRTUAL_IO functions = *io;
    pthread_mutex_lock(&opening);
    SNDFILE *file = sf_open_virtual(&functions, mode, format, context);
    if (!file)
        wfx_error_set(err, "%s", sf_strerror(NULL));
    pthread_mutex_unlock(&opening);
    return file;
}

wfx_status wfx_cannot_open(const char *name, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_FILE, "%s: cannot open: %s; check the %s", name, strerror(errno),
                    errno == EACCES ? "permissions" : "path");
}

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}

bool wfx_has_extension(const char *path, const char *const *extensions)
{
    while (*extensions && strcasecmp(extension_of(path), *extensions) != 0)
        extensions++;
    return *extensions != NULL;
}

const wfx_container *wfx_container_named(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(containers); i++)
        if (wfx_has_extension(path, containers[i].extensions))
            return &containers[i];
    return NULL;
}

bool wfx_is_read_only_format(const char *path)
{
    return wfx_has_extension(path, read_only_extensions);
}

bool wfx_is_ogg_flac(const char *path)
{
    enum { CODEC_AT = 29 };
    const wfx_container *container = wfx_container_named(path);
    if (!container || container->codec != SF_FORMAT_VORBIS)
        return false;
    char codec[5] = "";
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0) {
        (void)!pread(fd, codec, sizeof codec - 1, CODEC_AT);
        close(fd);
    }
    return !strcmp(codec, "FLAC");
}

wfx_status wfx_container_choose(const char *path, bool stream, const wfx_container **out,
                                wfx_error *err)
{
    char choices[128] = "";
    for (size_t i = 0; i < COUNT_OF(containers); i++)
        wfx_list_add(choices, sizeof choices, ".", containers[i].extensions[0]);
    *out = wfx_container_named(path);
    if (stream && *out && *out != wfx_wav)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s: a pipe or device takes only WAV; write %s to an ordinary file", path,
                        (*out)->name);
    if (stream)
        *out = wfx_wav;
    if (!*out)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s: %s; end the name in one of %s", path,
                        wfx_is_read_only_format(path)
                            ? "warpfx reads this format, but cannot write it"
                        : *extension_of(path) ? "unknown extension"
                                              : "no extension",
                        choices);
    return WFX_OK;
}

uint32_t wfx_container_rate(const wfx_container *container, uint32_t rate_hz)
{
    const uint32_t *held = container->rates_hz;
    if (!held)
        return container->codec && rate_hz > container->max_rate_hz ? container->max_rate_hz
                                                                    : rate_hz;
    while (held[0] < rate_hz && held[1])
        held++;
    return *held;
}

wfx_status wfx_container_check(const char *name, const wfx_container *container, uint32_t channels,
                               uint32_t rate_hz, wfx_error *err)
{
    if (channels > container->max_channels)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: %s holds at most %u channels, not %u; %s", name,
                        container->name, container->max_channels, channels,
                        channels > ANY ? "split the job" : "write a .wav");

    if (container->max_rate_hz && rate_hz > container->max_rate_hz)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: %s holds up to %u Hz, not %u Hz; use option 'rate', or write a .wav",
                        name, container->name, container->max_rate_hz, rate_hz);
    return WFX_OK;
}

static bool holds(const wfx_container *container, const wfx_encoding *encoding)
{
    if (container->codec)
        return encoding->subtype == container->codec;
    const SF_INFO info = {
        .samplerate = 48000, .channels = 1, .format = container->type | encoding->subtype};
    return encoding->bytes && sf_format_check(&info);
}

/* The smallest encoding that loses nothing of the input, or else the finest there is. */
static const wfx_encoding *nearest(const wfx_container *container, const wfx_encoding *input)
{
    if (container->codec)
        return wfx_encoding_of(container->codec);
    const wfx_encoding *same = input;
    if (input->bits == 8)
        same = wfx_encoding_of(is_wave(container->type) ? SF_FORMAT_PCM_U8 : SF_FORMAT_PCM_S8);
    else if (!input->bytes)
        same = &encodings[input->bits == 0    ? WFX_FORMAT_FLOAT
                          : input->bits <= 16 ? WFX_FORMAT_PCM16
                          : input->bits <= 24 ? WFX_FORMAT_PCM24
                                              : WFX_FORMAT_PCM32];
    return holds(container, same) ? same : &encodings[WFX_FORMAT_PCM24];
}

wfx_status wfx_encoding_choose(const char *name, const wfx_container *container,
                               wfx_sample_format wanted, const wfx_encoding *input,
                               wfx_listener listener, const wfx_encoding **out, wfx_error *err)
{
    if (wanted == WFX_FORMAT_OF_INPUT) {
        *out = nearest(container, input);
        if (!container->codec && (*out)->bytes < input->bytes)
            wfx_tell(listener, WFX_NOTE, "%s: writing %s, as %s cannot hold the input's %s", name,
                     (*out)->name, container->name, input->name);
        return WFX_OK;
    }

    *out = &encodings[wanted];
    if (holds(container, *out))
        return WFX_OK;
    if (container->codec)
        return wfx_fail(
            err, WFX_ERR_ARGUMENT,
            "%s: %s cannot hold %s, only %s; leave out option 'format', or write a .wav", name,
            container->name, (*out)->name, wfx_encoding_of(container->codec)->name);
    char choices[64] = "";
    for (size_t i = 0; i < WFX_FORMAT_OF_INPUT; i++) {
        if (holds(container, &encodings[i]))
            wfx_list_add(choices, sizeof choices, "", encodings[i].name);
    }
    return wfx_fail(err, WFX_ERR_ARGUMENT, "%s: %s cannot hold %s; use one of %s, or write a .wav",
                    name, container->name, (*out)->name, choices);
}

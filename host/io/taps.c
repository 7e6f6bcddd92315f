/* Filters with no header: which kind a file is, and the raw kinds. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include <warpfx/limits.h>

#include "host/base/memory.h"
#include "host/io/clip.h"
#include "host/io/container.h"
#include "host/io/taps_text.h"

#define STATE_FORMAT "ir_format=float, double, pcm16, pcm24, pcm32 or text"

/* A limit, so that refusing a file is quick. A line with two full-precision numbers needs under 64
 * bytes. */
enum { MAX_TEXT_BYTES = 64 * WFX_MAX_IR_FRAMES };

static const char *const text_extensions[] = {"txt", "csv", "tsv", "dat", NULL};
static const char *const raw_extensions[] = {"raw", "pcm", "bin", "dbl", "f32", "f64", NULL};

static const unsigned raw_bytes[] = {[WFX_TAPS_PCM16] = 2,
                                     [WFX_TAPS_PCM24] = 3,
                                     [WFX_TAPS_PCM32] = 4,
                                     [WFX_TAPS_FLOAT] = 4,
                                     [WFX_TAPS_DOUBLE] = 8};

wfx_status wfx_clip_reserve_taps(const char *path, uint64_t count, wfx_clip *clip, wfx_error *err)
{
    if (count == 0)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: is empty, with no coefficients; export it again",
                        path);
    if (count > WFX_MAX_IR_FRAMES)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has more than the limit of %d coefficients; trim it", path,
                        WFX_MAX_IR_FRAMES);
    clip->bus = wfx_memory_bus(WFX_DOMAIN_F64, 1, count);
    clip->memory = clip->bus.f64;
    return clip->memory ? WFX_OK : wfx_out_of_memory(err);
}

/* NAN if the file has ended. */
static double next_raw(FILE *file, wfx_taps_format format)
{
    union {
        int32_t integer;
        float f32;
        double f64;
        char bytes[8];
    } sample = {.bytes = {0}};
    /* A short integer goes in the top bytes. */
    const size_t size = raw_bytes[format], skip = size < 4 ? 4 - size : 0;
    if (fread(sample.bytes + skip, size, 1, file) != 1)
        return NAN;
    return format == WFX_TAPS_DOUBLE  ? sample.f64
           : format == WFX_TAPS_FLOAT ? sample.f32
                                      : sample.integer * 0x1p-31;
}

static wfx_status read_raw(const char *path, FILE *file, uint64_t bytes, wfx_taps_format format,
                           wfx_clip *clip, wfx_error *err)
{
    char magic[4];
    if (fread(magic, sizeof magic, 1, file) == 1 && !memcmp(magic, "RIFF", sizeof magic))
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: has a WAV header; leave out ir_format", path);
    rewind(file);
    if (bytes % raw_bytes[format])
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is not a whole number of %u-byte samples; check ir_format", path,
                        raw_bytes[format]);
    const uint64_t count = bytes / raw_bytes[format];
    const wfx_status status = wfx_clip_reserve_taps(path, count, clip, err);
    for (; status == WFX_OK && clip->frames < count; clip->frames++) {
        clip->bus.f64[clip->frames] = next_raw(file, format);
        if (!isfinite(clip->bus.f64[clip->frames]))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s: coefficient %zu is not finite (NaN or infinity); check ir_format",
                            path, clip->frames + 1);
    }
    return status;
}

static wfx_status read_bare(const char *path, wfx_taps_format format, wfx_clip *clip,
                            wfx_error *err)
{
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    if (exists && !S_ISREG(facts.st_mode))
        return wfx_fail(err, WFX_ERR_FILE, "%s: is a folder, pipe or device; name a file", path);
    FILE *file = exists ? fopen(path, "rbe") : NULL;
    if (!file)
        return wfx_cannot_open(path, err);

    wfx_status status;
    if (format == WFX_TAPS_AUTO)
        status = wfx_fail(err, WFX_ERR_CONTENT,
                          "%s: a raw file does not say what it holds; add " STATE_FORMAT, path);
    else if (format == WFX_TAPS_TEXT && facts.st_size > MAX_TEXT_BYTES)
        status = wfx_fail(err, WFX_ERR_CONTENT,
                          "%s: is larger than the limit of %d GiB of coefficients; trim it", path,
                          MAX_TEXT_BYTES >> 30);
    else if (format == WFX_TAPS_TEXT)
        status = wfx_taps_text_read(path, file, clip, err);
    else
        status = read_raw(path, file, (uint64_t)facts.st_size, format, clip, err);
    fclose(file);
    return status;
}

wfx_status wfx_clip_read_taps(const wfx_host *host, const char *path, wfx_taps_format format,
                              wfx_listener listener, wfx_clip *out, wfx_layout *layout,
                              wfx_error *err)
{
    *layout = (wfx_layout){0};
    if (wfx_container_named(path))
        return wfx_clip_read(host, path, listener, out, layout, err);
    if (format == WFX_TAPS_AUTO && wfx_has_extension(path, text_extensions))
        format = WFX_TAPS_TEXT;
    if (format == WFX_TAPS_AUTO && !wfx_has_extension(path, raw_extensions)) {
        const wfx_status status = wfx_clip_read(host, path, listener, out, layout, err);
        if (status != WFX_ERR_CONTENT)
            return status;
        return wfx_fail(err, status, "%s; if it has no header, add " STATE_FORMAT, err->message);
    }

    wfx_clip clip = {0};
    const wfx_status status = read_bare(path, format, &clip, err);
    *out = status == WFX_OK ? clip : (wfx_clip){0};
    if (status != WFX_OK)
        wfx_memory_release(clip.memory);
    return status;
}

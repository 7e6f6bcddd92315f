/* Assets are files in memory. Each has a path, so the code that reads files needs no special
 * case. */
#include <errno.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <warpfx/limits.h>

#include "host/api/boundary.h"
#include "host/io/wave.h"

struct wfx_asset {
    FILE *file;
    char path[sizeof "/proc/self/fd/2147483647"];
};

/* The asset's `file` is NULL after a failure. */
static wfx_asset begin(void)
{
    const int fd = memfd_create("warpfx-asset", MFD_CLOEXEC);
    wfx_asset asset = {.file = fd < 0 ? NULL : fdopen(fd, "w")};
    if (fd >= 0 && !asset.file)
        close(fd);
    snprintf(asset.path, sizeof asset.path, "/proc/self/fd/%d", fd);
    return asset;
}

static wfx_status conclude(wfx_asset asset, bool written, wfx_asset **out)
{
    if (asset.file && written && fflush(asset.file) == 0 && !ferror(asset.file) &&
        (*out = malloc(sizeof **out))) {
        **out = asset;
        return WFX_OK;
    }
    wfx_error err;
    wfx_error_set(&err, "cannot keep a file in memory: %s; destroy other assets", strerror(errno));
    if (asset.file)
        fclose(asset.file);
    return wfx_api_call_result(WFX_ERR_MEMORY, &err);
}

wfx_status wfx_asset_create(const void *bytes, size_t size, wfx_asset **out)
{
    if (out)
        *out = NULL;
    if (!bytes || !out)
        return wfx_api_call_refuse_null(__func__);
    const wfx_asset asset = begin();
    return conclude(asset, asset.file && fwrite(bytes, 1, size, asset.file) == size, out);
}

wfx_status wfx_asset_create_sound(const float *const *samples, uint32_t channels, size_t frames,
                                  uint32_t rate_hz, wfx_asset **out)
{
    if (out)
        *out = NULL;
    if (channels < 1 || channels > WFX_MAX_FILE_CHANNELS || frames < 1 ||
        frames > WFX_MAX_IR_FRAMES || rate_hz < WFX_MIN_RATE_HZ || rate_hz > WFX_MAX_RATE_HZ)
        return wfx_api_call_refuse(WFX_ERR_ARGUMENT,
                                   "a sound in memory takes 1 to 1024 channels of 1 "
                                   "to 2^24 frames, at 1 to 768 kHz");
    if (!out || !wfx_has_channels(samples, channels))
        return wfx_api_call_refuse_null(__func__);

    const wfx_wave wave = {wfx_encoding_of(SF_FORMAT_FLOAT), channels, rate_hz, .may_grow = true};
    size_t header_bytes;
    char *header = wfx_wave_header(&wave, frames, &header_bytes);
    const wfx_asset asset = begin();
    const bool written = header && asset.file && fwrite(header, header_bytes, 1, asset.file) == 1;
    for (size_t i = 0; written && i < frames * channels; i++)
        fwrite_unlocked(&samples[i % channels][i / channels], sizeof(float), 1, asset.file);
    free(header);
    return conclude(asset, written, out);
}

const char *wfx_asset_path(const wfx_asset *asset)
{
    return asset ? asset->path : NULL;
}

void wfx_asset_destroy(wfx_asset *asset)
{
    if (asset)
        fclose(asset->file);
    free(asset);
}

#include "host/io/clip.h"

#include <inttypes.h>
#include <string.h>

#include <warpfx/limits.h>

#include "host/base/memory.h"
#include "host/io/decoder.h"

/* Moves the clip to memory with room for `frames`. */
static wfx_status grow(wfx_clip *clip, uint32_t channels, size_t frames, wfx_error *err)
{
    const wfx_bus bus = wfx_memory_bus(WFX_DOMAIN_F64, channels, frames);
    if (!bus.f64)
        return wfx_out_of_memory(err);
    for (uint32_t channel = 0; channel < clip->bus.channels; channel++)
        memcpy(wfx_bus_f64(bus, channel), wfx_bus_f64(clip->bus, channel),
               clip->frames * sizeof(double));
    wfx_memory_release(clip->memory);
    clip->memory = bus.f64;
    clip->bus = bus;
    return WFX_OK;
}

static wfx_status check_size(const wfx_decoder *decoder, uint64_t frames, wfx_error *err)
{
    if (frames > WFX_MAX_IR_FRAMES)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is longer than the limit of %d frames (%.0f s at its rate); trim it",
                        decoder->name, WFX_MAX_IR_FRAMES,
                        (double)WFX_MAX_IR_FRAMES / decoder->info.rate_hz);
    const uint64_t bytes = frames * decoder->info.channels * sizeof(double);
    if (bytes > wfx_memory_limit())
        return wfx_fail(err, WFX_ERR_MEMORY,
                        "%s: needs %" PRIu64 " MiB, which is more memory than there is; trim it",
                        decoder->name, bytes >> 20);
    return WFX_OK;
}

static wfx_status read_whole(const wfx_host *host, wfx_decoder *decoder, wfx_clip *clip,
                             wfx_error *err)
{
    const wfx_sound_info *info = &decoder->info;
    size_t expected =
        info->frames == WFX_UNKNOWN_FRAMES ? wfx_chunk_frames(info->channels) : info->frames;
    wfx_status status = check_size(decoder, expected, err);
    while (status == WFX_OK && !decoder->ended) {
        /* Asking for one frame more finds the end in the same pass. */
        size_t got = 0;
        status = grow(clip, info->channels, expected + 1, err);
        if (status == WFX_OK && host && clip->frames == 0)
            clip->frames = wfx_decoder_read_parallel(decoder, host, clip->bus);
        if (status == WFX_OK)
            status = wfx_decoder_read(decoder, wfx_bus_skip(clip->bus, clip->frames),
                                      expected + 1 - clip->frames, &got, err);
        clip->frames += got;
        expected = clip->frames < WFX_MAX_IR_FRAMES / 2 ? 2 * clip->frames : WFX_MAX_IR_FRAMES;
        if (status == WFX_OK)
            status = check_size(decoder, clip->frames, err);
    }
    if (status != WFX_OK)
        return status;

    if (clip->frames == 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is empty, with a header but no samples; export it again",
                        decoder->name);
    if (decoder->not_finite)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has samples that are not finite (NaN or infinity), %" PRIu64
                        " in all; export it again",
                        decoder->name, decoder->not_finite);
    clip->rate_hz = info->rate_hz;
    return WFX_OK;
}

wfx_status wfx_clip_read(const wfx_host *host, const char *path, wfx_listener listener,
                         wfx_clip *out, wfx_layout *layout, wfx_error *err)
{
    *out = (wfx_clip){0};
    wfx_clip clip = {0};
    wfx_decoder *decoder;
    wfx_status status = wfx_decoder_open(path, &decoder, err);
    if (status == WFX_OK)
        status = read_whole(host, decoder, &clip, err);
    if (status == WFX_OK) {
        wfx_decoder_report(decoder, listener);
        *out = clip;
        *layout = decoder->info.layout;
    } else {
        wfx_memory_release(clip.memory);
    }
    wfx_decoder_close(decoder);
    return status;
}

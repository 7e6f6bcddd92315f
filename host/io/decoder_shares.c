/* Plain PCM in a file can be entered anywhere, so every thread can decode a share of it. */
#include <stdatomic.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/io/decoder.h"

/* A smaller share is decoded before another thread has woken. */
enum { MIN_SHARE_SAMPLES = 1 << 16 };

typedef struct sharing {
    const wfx_decoder *whole;
    wfx_bus to;
    size_t share_frames;
    atomic_size_t sound_frames; /* of the shares in which nothing was amiss */
} sharing;

static void read_share(void *context, size_t index, unsigned thread)
{
    (void)thread;
    sharing *work = context;
    const size_t frames = work->share_frames;
    wfx_decoder own = *work->whole;
    const int64_t bytes =
        (int64_t)(frames * own.info.channels * wfx_encoding_of(own.format.format)->bytes);
    SF_INFO bare = own.format;
    bare.format = SF_FORMAT_RAW | (bare.format & ~SF_FORMAT_TYPEMASK);
    own.file = NULL;
    own.packed = wfx_chunk_allocate(own.info.channels, sizeof(int32_t));
    own.samples = wfx_chunk_allocate(own.info.channels, sizeof(double));

    size_t got = 0;
    wfx_error err;
    if (own.packed && own.samples &&
        wfx_source_decode(&own.source, own.name, own.source.window.start + (int64_t)index * bytes,
                          bytes, &bare, &own.file, &err) == WFX_OK &&
        wfx_decoder_read(&own, wfx_bus_skip(work->to, index * frames), frames, &got, &err) ==
            WFX_OK &&
        !own.not_finite)
        work->sound_frames += got;

    if (own.file)
        sf_close(own.file);
    free(own.packed);
    free(own.samples);
}

size_t wfx_decoder_read_shares(wfx_decoder *decoder, const wfx_host *host, wfx_bus to)
{
    const wfx_sound_info *info = &decoder->info;
    const bool bare = decoder->source.window.start > 0 && wfx_is_raw(decoder->format.format);
    if (!bare || info->frames == WFX_UNKNOWN_FRAMES)
        return 0;
    const size_t shares = wfx_min(wfx_min(host->threads, info->frames),
                                  info->frames * info->channels / MIN_SHARE_SAMPLES);
    if (shares < 2)
        return 0;

    sharing work = {.whole = decoder, .to = to, .share_frames = info->frames / shares};
    const size_t frames = shares * work.share_frames;
    host->parallel(host, shares, read_share, &work);
    if (work.sound_frames < frames || sf_seek(decoder->file, (sf_count_t)frames, SEEK_SET) < 0)
        return 0;
    return decoder->frames_read = frames;
}

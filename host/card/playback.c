#include "host/card/playback.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/audio_ring.h"
#include "host/base/memory.h"
#include "host/base/thread.h"
#include "host/io/decoder.h"

enum { CHUNK_FRAMES = 2048 };

struct wfx_playback {
    wfx_reader *reader;
    wfx_audio_ring ring;
    pthread_t thread;
    bool threaded;
    atomic_bool closing;
    atomic_bool ended; /* all is in the ring, and the reader, status and error stay as they are */
    wfx_status status;
    wfx_error error;
    _Atomic uint64_t underrun_frames;
};

static void read_chunk(wfx_playback *playback)
{
    const wfx_ring_region room = wfx_audio_ring_writable(&playback->ring, CHUNK_FRAMES);
    if (!room.frames) {
        wfx_audio_ring_sleep();
        return;
    }
    size_t got = 0;
    playback->status =
        wfx_reader_read(playback->reader, room.bus, room.frames, &got, &playback->error);
    if (playback->status == WFX_OK)
        wfx_audio_ring_put(&playback->ring, got);
    playback->ended = playback->status != WFX_OK || got < room.frames;
}

static void *read_ahead(void *context)
{
    wfx_playback *playback = context;
    while (!playback->ended && !playback->closing)
        read_chunk(playback);
    return NULL;
}

static wfx_status start(wfx_playback *playback, uint32_t rate_hz, wfx_error *err)
{
    const wfx_stream stream = {rate_hz, wfx_playback_channels(playback)};
    const wfx_status status = wfx_audio_ring_init(&playback->ring, stream, err);
    if (status != WFX_OK)
        return status;
    while (!playback->ended && playback->ring.put_frames < rate_hz / 2)
        read_chunk(playback);
    if (playback->status != WFX_OK)
        return wfx_fail(err, playback->status, "%s", playback->error.message);
    playback->threaded = wfx_thread_start(&playback->thread, read_ahead, playback);
    return playback->threaded ? WFX_OK : wfx_out_of_memory(err);
}

wfx_status wfx_playback_open(const char *path, uint32_t rate_hz, wfx_playback **out, wfx_error *err)
{
    *out = NULL;
    wfx_playback *playback = calloc(1, sizeof *playback);
    if (!playback)
        return wfx_out_of_memory(err);
    wfx_status status = wfx_reader_open(path, rate_hz, &playback->reader, err);
    if (status == WFX_OK)
        status = start(playback, rate_hz, err);
    if (status == WFX_OK)
        *out = playback;
    else
        wfx_playback_close(playback);
    return status;
}

uint32_t wfx_playback_channels(const wfx_playback *playback)
{
    return wfx_reader_info(playback->reader)->channels;
}

wfx_layout wfx_playback_layout(const wfx_playback *playback)
{
    return wfx_reader_info(playback->reader)->layout;
}

uint32_t wfx_playback_pull(wfx_playback *playback, wfx_channel_map map, wfx_bus to, uint32_t frames,
                           bool wait)
{
    uint32_t done = 0;
    bool ended = false;
    while (done < frames) {
        /* Read before the ring: after the end, an empty ring stays empty. */
        ended = playback->ended;
        const wfx_ring_region sound = wfx_audio_ring_readable(&playback->ring, frames - done);
        if (!sound.frames && (ended || !wait))
            break;
        if (!sound.frames)
            wfx_audio_ring_sleep();
        for (uint32_t i = 0; i < map.count; i++)
            memcpy(wfx_bus_f32(to, i) + done, wfx_bus_f32(sound.bus, wfx_channel_map_at(map, i)),
                   sound.frames * sizeof(float));
        wfx_audio_ring_take(&playback->ring, sound.frames);
        done += (uint32_t)sound.frames;
    }
    wfx_bus_clear(wfx_bus_slice(wfx_bus_skip(to, done), 0, map.count), frames - done);
    if (ended)
        return done;
    playback->underrun_frames += frames - done;
    return frames;
}

wfx_status wfx_playback_report(const wfx_playback *playback, wfx_listener listener, wfx_error *err)
{
    const uint64_t underrun_frames = playback->underrun_frames;
    if (underrun_frames)
        wfx_tell(listener, WFX_WARNING,
                 "%s: was read too slowly, which put %" PRIu64
                 " frames of silence into it; play it from a faster disk",
                 wfx_reader_decoder(playback->reader)->name, underrun_frames);
    if (!playback->ended)
        return WFX_OK;
    if (playback->status != WFX_OK)
        return wfx_fail(err, playback->status, "%s", playback->error.message);
    wfx_reader_report(playback->reader, listener);
    return WFX_OK;
}

void wfx_playback_close(wfx_playback *playback)
{
    if (!playback)
        return;
    playback->closing = true;
    if (playback->threaded)
        pthread_join(playback->thread, NULL);
    wfx_reader_close(playback->reader);
    wfx_audio_ring_release(&playback->ring);
    free(playback);
}

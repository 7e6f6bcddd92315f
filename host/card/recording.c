#include "host/card/recording.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/audio_ring.h"
#include "host/base/thread.h"

enum { CHUNK_FRAMES = 16384, PUBLICATIONS_PER_SECOND = 8 };

#define NO_END UINT64_MAX

struct wfx_recording {
    wfx_writer *writer;
    wfx_audio_ring ring;
    uint64_t publication_frames;
    pthread_t threads[2];
    size_t thread_count;
    _Atomic uint64_t end_frame, dropped_frames;
    atomic_bool closing;
    atomic_bool unsynced; /* more has been published than is known to be on disk */
    atomic_bool ended;    /* the rest is final */
    wfx_writer_totals totals;
    wfx_status status;
    wfx_error error;
};

/* On a thread of its own, since a busy disk can hold a sync for longer than the ring lasts. */
static void *sync_behind(void *context)
{
    wfx_recording *recording = context;
    while (!recording->closing && !recording->ended) {
        if (atomic_exchange(&recording->unsynced, false))
            wfx_writer_sync(recording->writer, &(wfx_error){0});
        else
            wfx_audio_ring_sleep();
    }
    return NULL;
}

static void *write_behind(void *context)
{
    wfx_recording *recording = context;
    wfx_audio_ring *ring = &recording->ring;
    wfx_status status = WFX_OK;
    for (uint64_t published = 0; status == WFX_OK && ring->taken_frames < recording->end_frame;) {
        if (recording->closing)
            return NULL;
        const uint64_t due = published + recording->publication_frames;
        const size_t most = wfx_min(due - ring->taken_frames, CHUNK_FRAMES);
        const wfx_ring_region sound = wfx_audio_ring_readable(ring, most);
        status = wfx_writer_write(recording->writer, sound.bus, sound.frames, &recording->error);
        wfx_audio_ring_take(ring, sound.frames);
        if (status == WFX_OK && ring->taken_frames == due) {
            status = wfx_writer_publish(recording->writer, &recording->error);
            published = due;
            recording->unsynced = true;
        }
        if (sound.frames < most)
            wfx_audio_ring_sleep();
    }

    /* A file that has only reached its size limit is still finished and kept. */
    wfx_error ignored, *err = status == WFX_OK ? &recording->error : &ignored;
    wfx_status committed = wfx_writer_commit(recording->writer, &recording->totals, err);
    if (committed == WFX_OK)
        committed = wfx_writer_sync(recording->writer, err);
    recording->status = status == WFX_OK ? committed : status;
    recording->ended = true;
    return NULL;
}

wfx_status wfx_recording_open(const char *path, wfx_stream stream, wfx_layout layout,
                              bool may_replace, wfx_listener listener, wfx_recording **out,
                              wfx_error *err)
{
    *out = NULL;
    wfx_recording *recording = calloc(1, sizeof *recording);
    if (!recording)
        return wfx_out_of_memory(err);
    recording->end_frame = NO_END;
    recording->publication_frames = stream.rate_hz / PUBLICATIONS_PER_SECOND;

    const wfx_writer_options options = {.channels = stream.channels,
                                        .rate_hz = stream.rate_hz,
                                        .frames = WFX_UNKNOWN_FRAMES,
                                        .layout = &layout,
                                        .choices.format = WFX_FORMAT_OF_INPUT,
                                        .live = true,
                                        .keep_existing = !may_replace};
    wfx_status status = wfx_writer_open(path, NULL, &options, listener, &recording->writer, err);
    if (status == WFX_OK)
        status = wfx_audio_ring_init(&recording->ring, stream, err);
    for (size_t i = 0; i < 2 && status == WFX_OK; i++) {
        if (wfx_thread_start(&recording->threads[i], i ? sync_behind : write_behind, recording))
            recording->thread_count++;
        else
            status = wfx_out_of_memory(err);
    }
    if (status == WFX_OK)
        *out = recording;
    else
        wfx_recording_close(recording);
    return status;
}

void wfx_recording_push(wfx_recording *recording, wfx_bus from, uint32_t frames, bool wait)
{
    for (size_t done = 0; done < frames && !recording->ended;) {
        done += wfx_audio_ring_write(&recording->ring, wfx_bus_skip(from, done), (wfx_bus){0},
                                     frames - done);
        if (done < frames && !wait) {
            recording->dropped_frames += frames - done;
            return;
        }
        if (done < frames)
            wfx_audio_ring_sleep();
    }
}

uint64_t wfx_recording_frames(const wfx_recording *recording)
{
    return recording->ring.put_frames;
}

uint64_t wfx_recording_dropped_frames(const wfx_recording *recording)
{
    return recording->dropped_frames;
}

wfx_status wfx_recording_check(const wfx_recording *recording, wfx_error *err)
{
    if (!recording->ended || recording->status == WFX_OK)
        return WFX_OK;
    return wfx_fail(err, recording->status, "%s", recording->error.message);
}

wfx_status wfx_recording_finish(wfx_recording *recording, wfx_error *err)
{
    recording->end_frame = recording->ring.put_frames;
    while (!recording->ended)
        wfx_audio_ring_sleep();
    return wfx_recording_check(recording, err);
}

const wfx_writer_totals *wfx_recording_totals(const wfx_recording *recording)
{
    return &recording->totals;
}

void wfx_recording_close(wfx_recording *recording)
{
    if (!recording)
        return;
    recording->closing = true;
    for (size_t i = 0; i < recording->thread_count; i++)
        pthread_join(recording->threads[i], NULL);
    wfx_writer_close(recording->writer);
    wfx_audio_ring_release(&recording->ring);
    free(recording);
}

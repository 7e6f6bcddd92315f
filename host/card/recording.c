#include "host/card/recording.h"

#include <stdlib.h>
#include <string.h>

#include "host/base/thread.h"
#include "host/engine/spool.h"
#include "host/io/writer.h"

enum { CHUNK_FRAMES = 16384 };

#define NO_END UINT64_MAX

struct wfx_recording {
    wfx_writer *writer;
    wfx_spool spool;
    pthread_t thread;
    bool threaded;
    _Atomic uint64_t end_frame, dropped_frames;
    atomic_bool closing;
    atomic_bool ended; /* the status and the error are final */
    wfx_status status;
    wfx_error error;
};

static void *write_behind(void *context)
{
    wfx_recording *recording = context;
    wfx_spool *spool = &recording->spool;
    wfx_status status = WFX_OK;
    while (status == WFX_OK && spool->taken_frames < recording->end_frame) {
        if (recording->closing)
            return NULL;
        const wfx_stretch sound = wfx_spool_sound(spool, CHUNK_FRAMES);
        status = wfx_writer_write(recording->writer, sound.bus, sound.frames, &recording->error);
        wfx_spool_take(spool, sound.frames);
        if (sound.frames < CHUNK_FRAMES)
            wfx_spool_nap();
    }

    /* A file that merely cannot grow any longer is still worth having. */
    wfx_writer_totals totals;
    wfx_error ignored;
    const wfx_status committed = wfx_writer_commit(recording->writer, &totals,
                                                   status == WFX_OK ? &recording->error : &ignored);
    recording->status = status == WFX_OK ? committed : status;
    recording->ended = true;
    return NULL;
}

wfx_status wfx_recording_open(const char *path, wfx_stream stream, wfx_listener listener,
                              wfx_recording **out, wfx_error *err)
{
    *out = NULL;
    wfx_recording *recording = calloc(1, sizeof *recording);
    if (!recording)
        return wfx_out_of_memory(err);
    recording->end_frame = NO_END;

    const wfx_writer_options options = {.channels = stream.channels,
                                        .rate_hz = stream.rate_hz,
                                        .frames = WFX_UNKNOWN_FRAMES,
                                        .format = WFX_FORMAT_OF_INPUT};
    wfx_status status = wfx_writer_open(path, NULL, &options, listener, &recording->writer, err);
    if (status == WFX_OK)
        status = wfx_spool_init(&recording->spool, stream, err);
    if (status == WFX_OK) {
        recording->threaded = wfx_thread_start(&recording->thread, write_behind, recording);
        status = recording->threaded ? WFX_OK : wfx_out_of_memory(err);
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
        const wfx_stretch room = wfx_spool_room(&recording->spool, frames - done);
        if (!room.frames && !wait) {
            recording->dropped_frames += frames - done;
            return;
        }
        if (!room.frames)
            wfx_spool_nap();
        for (uint32_t channel = 0; channel < room.bus.channels; channel++)
            memcpy(wfx_bus_f32(room.bus, channel), wfx_bus_f32(from, channel) + done,
                   room.frames * sizeof(float));
        wfx_spool_put(&recording->spool, room.frames);
        done += room.frames;
    }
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
    recording->end_frame = recording->spool.put_frames;
    while (!recording->ended)
        wfx_spool_nap();
    return wfx_recording_check(recording, err);
}

void wfx_recording_close(wfx_recording *recording)
{
    if (!recording)
        return;
    recording->closing = true;
    if (recording->threaded)
        pthread_join(recording->thread, NULL);
    wfx_writer_close(recording->writer);
    wfx_spool_release(&recording->spool);
    free(recording);
}

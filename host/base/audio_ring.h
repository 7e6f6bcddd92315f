/* A lock-free ring of sound between the audio thread and a slower thread. It has one writer and one
 * reader. */
#ifndef WFX_BASE_AUDIO_RING_H
#define WFX_BASE_AUDIO_RING_H

#include <stdatomic.h>

#include <warpfx/plugin.h>

typedef struct wfx_audio_ring {
    wfx_bus bus;
    size_t capacity_frames;
    _Atomic uint64_t put_frames, taken_frames;
} wfx_audio_ring;

/* Contiguous frames of the ring. */
typedef struct wfx_ring_region {
    wfx_bus bus;
    size_t frames;
} wfx_ring_region;

/* Holds a few seconds. Release it with wfx_audio_ring_release(). Errors: WFX_ERR_MEMORY. */
wfx_status wfx_audio_ring_init(wfx_audio_ring *ring, wfx_stream stream, wfx_error *err);
void wfx_audio_ring_release(wfx_audio_ring *ring);

/* The writer fills the region, of up to `most_frames`, and then puts as many as it filled.
 * [audio-thread or one other] */
wfx_ring_region wfx_audio_ring_writable(const wfx_audio_ring *ring, size_t most_frames);
void wfx_audio_ring_put(wfx_audio_ring *ring, size_t frames);

/* Copies in as many of the frames as fit, and returns that count. The ring's channels come from
 * `first`, and any more from `second`. Both are float32. [audio-thread or one other] */
size_t wfx_audio_ring_write(wfx_audio_ring *ring, wfx_bus first, wfx_bus second, size_t frames);

/* The frames that have been written and not yet read. [any thread] */
size_t wfx_audio_ring_frames(const wfx_audio_ring *ring);

/* The reader uses the region, of up to `most_frames`, and then takes as many as it used.
 * [audio-thread or one other] */
wfx_ring_region wfx_audio_ring_readable(const wfx_audio_ring *ring, size_t most_frames);
void wfx_audio_ring_take(wfx_audio_ring *ring, size_t frames);

/* Sleeps briefly, for a thread that waits for the other end. It polls, so that the audio thread
 * needs no system call to wake it. */
void wfx_audio_ring_sleep(void);

#endif

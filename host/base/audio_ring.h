/* Sound on its way between the audio thread and a slower one: a ring with one writer and one
 * reader, neither of which ever waits for the other. */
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

/* The reader uses the region, of up to `most_frames`, and then takes as many as it used.
 * [audio-thread or one other] */
wfx_ring_region wfx_audio_ring_readable(const wfx_audio_ring *ring, size_t most_frames);
void wfx_audio_ring_take(wfx_audio_ring *ring, size_t frames);

/* For a side that may wait, when it has nothing to do. Polling spares the audio thread the system
 * call that waking the other side would be. */
void wfx_audio_ring_sleep(void);

#endif

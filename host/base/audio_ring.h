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

/* Frames that lie in one piece. */
typedef struct wfx_stretch {
    wfx_bus bus;
    size_t frames;
} wfx_stretch;

/* Holds a few seconds. Release it with wfx_audio_ring_release(). Errors: WFX_ERR_MEMORY. */
wfx_status wfx_audio_ring_init(wfx_audio_ring *ring, wfx_stream stream, wfx_error *err);
void wfx_audio_ring_release(wfx_audio_ring *ring);

/* The writer fills up to `most_frames` of room, and then puts as many as it filled. */
wfx_stretch wfx_audio_ring_room(const wfx_audio_ring *ring, size_t most_frames) WFX_REALTIME;
void wfx_audio_ring_put(wfx_audio_ring *ring, size_t frames) WFX_REALTIME;

/* The reader uses up to `most_frames` of sound, and then takes as many as it used. */
wfx_stretch wfx_audio_ring_sound(const wfx_audio_ring *ring, size_t most_frames) WFX_REALTIME;
void wfx_audio_ring_take(wfx_audio_ring *ring, size_t frames) WFX_REALTIME;

/* For a side that may wait, when it has nothing to do. Polling spares the audio thread the system
 * call that waking the other side would be. */
void wfx_audio_ring_nap(void);

#endif

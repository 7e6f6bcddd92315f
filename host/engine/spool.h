/* Sound on its way between the audio thread and a slower one: a ring with one writer and one
 * reader, neither of which ever waits for the other. */
#ifndef WFX_ENGINE_SPOOL_H
#define WFX_ENGINE_SPOOL_H

#include <stdatomic.h>

#include <warpfx/effect.h>

typedef struct wfx_spool {
    wfx_bus bus;
    size_t capacity_frames;
    _Atomic uint64_t put_frames, taken_frames;
} wfx_spool;

/* Frames that lie in one piece. */
typedef struct wfx_stretch {
    wfx_bus bus;
    size_t frames;
} wfx_stretch;

/* Holds a few seconds. Release it with wfx_spool_release(). Errors: WFX_ERR_MEMORY. */
wfx_status wfx_spool_init(wfx_spool *spool, wfx_stream stream, wfx_error *err);
void wfx_spool_release(wfx_spool *spool);

/* The writer fills up to `most_frames` of room, and then puts as many as it filled. */
wfx_stretch wfx_spool_room(const wfx_spool *spool, size_t most_frames) WFX_REALTIME;
void wfx_spool_put(wfx_spool *spool, size_t frames) WFX_REALTIME;

/* The reader uses up to `most_frames` of sound, and then takes as many as it used. */
wfx_stretch wfx_spool_sound(const wfx_spool *spool, size_t most_frames) WFX_REALTIME;
void wfx_spool_take(wfx_spool *spool, size_t frames) WFX_REALTIME;

/* For a side that may wait, when it has nothing to do. Polling spares the audio thread the system
 * call that waking the other side would be. */
void wfx_spool_nap(void);

#endif

/* What is seen of a plugin at work, for the main thread to warn of. */
#ifndef WFX_ENGINE_CONDUCT_H
#define WFX_ENGINE_CONDUCT_H

#include <stdatomic.h>

#include "host/engine/rack.h"

typedef struct wfx_conduct {
    _Atomic uint64_t not_finite;        /* samples silenced since the last report */
    _Atomic uint64_t unanswered_frames; /* since it first heard sound, if it has never made any */

    /* The main thread's own. */
    bool told_of_not_finite, told_of_silence, told_of_latency;
} wfx_conduct;

/* Warns of each trouble once; of silence, only beyond `patience_frames`, which is 0 once the sound
 * has ended. Returns how many samples were silenced since the last call. [main-thread] */
uint64_t wfx_conduct_report(wfx_conduct *conduct, const wfx_slot *slot, uint64_t patience_frames,
                            wfx_listener listener);

#endif

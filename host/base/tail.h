/* Ends a tail of unknown length when the sound falls silent. */
#ifndef WFX_BASE_TAIL_H
#define WFX_BASE_TAIL_H

#include "host/base/listener.h"

/* Sits in front of the writers, and buffers very quiet sound until it knows whether louder sound
 * follows. Frames count from the start of the output. */
typedef struct wfx_tail {
    wfx_status (*write)(void *writer, wfx_bus bus, size_t frames, wfx_error *err);
    void *writer;
    uint64_t gap_frames;
    bool is_cap; /* a plugin's, which may sound on for ever */
    uint64_t position;
    uint64_t sound_end, cap_end; /* unknown until the input has ended */
    wfx_bus held; /* what follows sound_end, in gap_frames that the owner allocates */
    size_t held_frames;
    bool ended, cut;
    double floor_peak; /* of the steady noise or DC that it ended in, or 0 */
} wfx_tail;

/* Takes the next frames, and leaves in *frames how many of them the caller is to write: all, or
 * none once the tail has begun, which it writes itself. Errors: those of the writer. */
wfx_status wfx_tail_pass(wfx_tail *tail, wfx_bus bus, size_t *frames, wfx_error *err);

/* Call it after the last frames. Writes the buffered sound, without its trailing silence. Errors:
 * the writer's. */
wfx_status wfx_tail_finish(wfx_tail *tail, wfx_error *err);

/* Warns if it ended in anything but silence. */
void wfx_tail_report(const wfx_tail *tail, double cap_seconds, wfx_listener listener);

#endif

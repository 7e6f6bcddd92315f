/* MIDI on its way to the audio callback, from one writer. [audio-thread, and that writer] */
#ifndef WFX_DRIVERS_MIDI_QUEUE_H
#define WFX_DRIVERS_MIDI_QUEUE_H

#include <stdatomic.h>

#include "host/drivers/midi_event.h"

/* Start it zeroed. */
typedef struct wfx_midi_queue {
    wfx_midi_event events[WFX_MAX_MIDI_EVENTS];
    atomic_size_t pushed, popped;
} wfx_midi_queue;

/* False if it is full. */
static inline bool wfx_midi_queue_push(wfx_midi_queue *queue, wfx_midi_event event)
{
    if (queue->pushed - queue->popped == WFX_MAX_MIDI_EVENTS)
        return false;
    queue->events[queue->pushed % WFX_MAX_MIDI_EVENTS] = event;
    queue->pushed++;
    return true;
}

/* Takes all that waits, and returns how many that was. */
static inline size_t wfx_midi_queue_drain(wfx_midi_queue *queue,
                                          wfx_midi_event out[static WFX_MAX_MIDI_EVENTS])
{
    const size_t first = queue->popped, count = queue->pushed - first;
    for (size_t i = 0; i < count; i++)
        out[i] = queue->events[(first + i) % WFX_MAX_MIDI_EVENTS];
    queue->popped = first + count;
    return count;
}

#endif

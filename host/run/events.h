/* Timed changes on their way to one node: a ring with one writer, the audio thread, and one reader,
 * whichever thread runs the node. */
#ifndef WFX_RUN_EVENTS_H
#define WFX_RUN_EVENTS_H

#include <stdatomic.h>

#include <warpfx/param.h>

/* The transport's beats at one frame, and its tempo from there on. */
typedef struct wfx_beat_clock {
    int64_t frame;
    double beats, tempo_bpm;
} wfx_beat_clock;

static inline double wfx_beats_at(wfx_beat_clock clock, int64_t frame, uint32_t rate_hz)
{
    return clock.beats + (double)(frame - clock.frame) * clock.tempo_bpm / (60.0 * rate_hz);
}

/* In place of a parameter: the number is the beats so far or a tempo, or the event is a MIDI
 * message. */
enum { WFX_EVENT_BEATS = INT32_MAX - 2, WFX_EVENT_TEMPO, WFX_EVENT_MIDI };

typedef struct wfx_event {
    int64_t frame; /* of the processor's input, so that latency does not move it */
    uint32_t glide_frames;
    uint32_t param;
    int word;
    uint8_t midi[3];
    double number;
} wfx_event;

typedef struct wfx_event_queue {
    wfx_event *events;
    size_t capacity; /* 0 for a node that takes none */
    atomic_size_t pushed, popped;
    double rate_ratio;            /* the node's rate over the stream's */
    struct wfx_event_queue *next; /* of another part of the same effect */
} wfx_event_queue;

/* False if memory ran out. free() the events. [set-up] */
bool wfx_event_queue_init(wfx_event_queue *queue, double rate_ratio);

/* Gives the event to the queue and those after it or, if one is full, to none. With `may_grow` it
 * allocates, and the reader must be this thread. */
bool wfx_events_push(wfx_event_queue *first, wfx_event event, bool may_grow);

/* The oldest, or NULL. The reader takes it by adding to `popped`. */
static inline const wfx_event *wfx_events_peek(const wfx_event_queue *queue)
{
    const size_t popped = queue->popped;
    return popped == queue->pushed ? NULL : &queue->events[popped % queue->capacity];
}

#endif

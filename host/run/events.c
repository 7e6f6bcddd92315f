#include "host/run/events.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 1024 };

bool wfx_event_queue_init(wfx_event_queue *queue, double rate_ratio)
{
    queue->events = calloc(FIRST_CAPACITY, sizeof *queue->events);
    queue->capacity = queue->events ? FIRST_CAPACITY : 0;
    queue->rate_ratio = rate_ratio;
    return queue->events != NULL;
}

/* With both halves alike, each event is where its count modulo the new capacity says. */
static bool grow(wfx_event_queue *queue)
{
    wfx_event *events = realloc(queue->events, 2 * queue->capacity * sizeof *events);
    if (!events)
        return false;
    memcpy(events + queue->capacity, events, queue->capacity * sizeof *events);
    queue->events = events;
    queue->capacity *= 2;
    return true;
}

bool wfx_events_push(wfx_event_queue *first, wfx_event event, bool may_grow)
{
    for (wfx_event_queue *queue = first; queue; queue = queue->next)
        if (queue->pushed - queue->popped == queue->capacity && !(may_grow && grow(queue)))
            return false;
    for (wfx_event_queue *queue = first; queue; queue = queue->next) {
        wfx_event *own = &queue->events[queue->pushed % queue->capacity];
        *own = event;
        own->frame = llround((double)event.frame * queue->rate_ratio);
        own->glide_frames =
            (uint32_t)fmin(round(event.glide_frames * queue->rate_ratio), INT32_MAX);
        queue->pushed++;
    }
    return true;
}

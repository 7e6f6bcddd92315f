/* The difference of two schedules, as a third that leads from one to the other.
 *
 * It keeps each old node that the new schedule has too. Links that only the old one has fade out,
 * and those that only the new one has fade in. So a node that is replaced loses its input, and
 * rings out into the same successors. [control-thread] */
#ifndef WFX_PLAN_MERGE_H
#define WFX_PLAN_MERGE_H

#include "host/run/schedule.h"

/* The most old nodes of one effect that may ring out at once. */
enum { WFX_MAX_RINGING = 4 };

typedef struct wfx_playing {
    const wfx_schedule *schedule;
    int64_t swap_clock; /* when it took over */
    int64_t clock;      /* a time that it has reached */
} wfx_playing;

/* The new schedule has not started. The result shares its nodes, and the old one's. *fade_frames is
 * how long its cross-fades last. NULL if memory ran out. */
wfx_schedule *wfx_merge(wfx_playing old, const wfx_schedule *fresh, uint32_t *fade_frames);

/* Whether a merge would leave out a fade that is over, or a node that has rung out or is broken. */
bool wfx_has_leftovers(wfx_playing playing);

/* How many replaced effects are still ringing out. */
size_t wfx_count_ringing(const wfx_schedule *schedule);

/* The most old nodes that are ringing out for any one step. */
size_t wfx_most_ringing(const wfx_schedule *schedule);

#endif

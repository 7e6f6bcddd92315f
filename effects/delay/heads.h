/* Where the delay's lines are read, as its time glides. A slow change moves the read head, which
 * bends the pitch. A fast one would screech, so it cross-fades to a new head. [audio-thread] */
#ifndef WFX_DELAY_HEADS_H
#define WFX_DELAY_HEADS_H

#include "effects/delay/design.h"
#include "effects/delay/interpolator.h"

typedef struct wfx_delay_head {
    double frames;
    /* The feedback is read before a frame is written, so it is at least one frame old. The output
     * is read after, and is later by the latency. */
    wfx_interpolator feedback, output;
} wfx_delay_head;

typedef struct wfx_delay_heads {
    const wfx_delay *design;
    wfx_ramp time; /* in frames */
    wfx_ramp fade; /* falls from 1 to 0, and `old` sounds until it has */
    wfx_delay_head current, old;
} wfx_delay_heads;

void wfx_delay_heads_init(wfx_delay_heads *self, const wfx_delay *design);

/* As a path's glide(). A time beyond the lines is clamped. */
void wfx_delay_heads_glide(wfx_delay_heads *self, double time_frames, uint32_t frames);

/* Places the heads for the coming frame. Returns how many frames they will stay there. */
uint32_t wfx_delay_heads_place(wfx_delay_heads *self);

/* Ends a run of 1 to that many frames. */
static inline void wfx_delay_heads_advance(wfx_delay_heads *self, uint32_t frames)
{
    wfx_ramp_advance(&self->time, frames);
    wfx_ramp_advance(&self->fade, frames);
}

/* The old head's share in a frame of the run. The current head has the rest, so that the gain round
 * the loop never rises. */
static inline double wfx_delay_old_share(const wfx_delay_heads *self, uint32_t frame)
{
    const double fade = wfx_ramp_at(&self->fade, frame);
    return fade * fade * (3 - 2 * fade);
}

#endif

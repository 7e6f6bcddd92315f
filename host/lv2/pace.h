/* Detects from the clock when a host runs faster than real time, since many bounce or render ahead
 * without saying so. Workers then have less time than they were promised. [audio-thread] */
#ifndef WFX_LV2_PACE_H
#define WFX_LV2_PACE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum daw_speed {
    DAW_REAL_TIME,
    DAW_AHEAD,   /* by more than a callback: there is time to wait for a worker */
    DAW_OFFLINE, /* by more than any host buffers: there is time to open a file */
} daw_speed;

/* It starts zeroed. */
typedef struct daw_pace {
    double last_seconds;
    double lead_frames; /* how far the sound was ahead of the clock after the last call */
    double longest_frames;
} daw_pace;

static inline daw_speed daw_pace_advance(daw_pace *pace, uint32_t frames, double rate_hz,
                                         double now_seconds)
{
    /* The clock is treated as running fast, so that a sound card's drift never adds up to a lead,
     * and the lead from a bounce soon disappears. The allowed jitter is less than the shortest
     * deadline of a worker. */
    const double clock_speed = 1.25, jitter_frames = 384, offline_seconds = 0.4, most_seconds = 0.5;
    const double elapsed_frames = clock_speed * (now_seconds - pace->last_seconds) * rate_hz;
    const double lead_frames =
        fmin(fmax(pace->lead_frames - elapsed_frames, 0), most_seconds * rate_hz);
    const bool is_ahead = lead_frames + frames > pace->longest_frames + jitter_frames;
    *pace = (daw_pace){now_seconds, lead_frames + frames, fmax(pace->longest_frames, frames)};
    return lead_frames > offline_seconds * rate_hz ? DAW_OFFLINE
           : is_ahead                              ? DAW_AHEAD
                                                   : DAW_REAL_TIME;
}

#endif

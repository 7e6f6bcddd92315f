/* What the delay's paths are built from. Each output has a line, which is written with the input
 * and the feedback through a one-pole low-pass. */
#ifndef WFX_DELAY_DESIGN_H
#define WFX_DELAY_DESIGN_H

#include <math.h>

#include <warpfx/plugin.h>

enum { DELAY_TIME, DELAY_FEEDBACK, DELAY_DAMPING, DELAY_PINGPONG, DELAY_PARAM_COUNT };

typedef struct wfx_delay {
    uint32_t rate_hz, lines;
    bool pingpong;
    bool interpolates; /* its time is below 1 ms, or may glide */
    uint32_t latency_frames, longest_frames;
    double frames, feedback, pole; /* as it was opened */
} wfx_delay;

static inline double wfx_delay_frames(const wfx_value *time, uint32_t rate_hz)
{
    return time->number * rate_hz / 1000;
}

/* From 1 ms up, a time that stands still is a whole number of frames. */
static inline double wfx_delay_at_rest(double frames, uint32_t rate_hz)
{
    return frames < rate_hz / 1000.0 ? frames : round(frames);
}

static inline double wfx_delay_pole(const wfx_value *damping, uint32_t rate_hz)
{
    return damping->word == WFX_NO_WORD ? exp(-2 * M_PI * damping->number / rate_hz) : 0;
}

extern const wfx_path wfx_delay_reference, wfx_delay_cpu;

#endif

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
    wfx_value time; /* this and the rest are as it was opened */
    double tempo_bpm, frames, feedback, pole;
} wfx_delay;

/* The time may be a note value, which is one of its words. */
double wfx_delay_frames(const wfx_value *time, double tempo_bpm, uint32_t rate_hz);

/* From 1 ms up, a time that is not gliding is a whole number of frames. */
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

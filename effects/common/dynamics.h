/* What the compressor, the gate and the de-esser share. [audio-thread] */
#ifndef WFX_COMMON_DYNAMICS_H
#define WFX_COMMON_DYNAMICS_H

#include <math.h>
#include <string.h>

#include <warpfx/plugin.h>

#define WFX_GLIDING_DB .type = WFX_PARAM_NUMBER, .unit = WFX_UNIT_DB, .glides = true
#define WFX_GLIDING_MS .type = WFX_PARAM_NUMBER, .unit = WFX_UNIT_MS, .glides = true

#define WFX_DB_PER_DOUBLING (20 * M_LN2 / M_LN10)

/* The coefficient of a one-pole smoother with this time constant. */
static inline double wfx_share_per_frame(double milliseconds, uint32_t rate_hz)
{
    return -expm1(-1000 / (milliseconds * rate_hz));
}

/* These three treat an effect's ramps as one. */

static inline void wfx_ramps_at(const wfx_ramp *ramps, size_t count, uint32_t frame, double *out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = wfx_ramp_at(&ramps[i], frame);
}

static inline uint32_t wfx_ramps_frames_left(const wfx_ramp *ramps, size_t count)
{
    uint32_t frames = 0;
    for (size_t i = 0; i < count; i++)
        frames = ramps[i].frames_left > frames ? ramps[i].frames_left : frames;
    return frames;
}

static inline void wfx_ramps_advance(wfx_ramp *ramps, size_t count, uint32_t frames)
{
    for (size_t i = 0; i < count; i++)
        wfx_ramp_advance(&ramps[i], frames);
}

/* The rest is for the CPU paths alone. */

/* One instruction each, where fmax() and fmin() are calls. */
static inline double wfx_larger(double a, double b)
{
    return a > b ? a : b;
}

static inline double wfx_smaller(double a, double b)
{
    return a < b ? a : b;
}

/* For each frame, the largest magnitude in the channels from `first` to before `end`. */
static inline void wfx_loudest_samples(wfx_bus in, size_t first, size_t end, size_t frames,
                                       float *restrict peaks)
{
    memset(peaks, 0, frames * sizeof *peaks);
    for (size_t channel = first; channel < end; channel++) {
        const float *from = wfx_bus_f32(in, channel);
        for (size_t i = 0; i < frames; i++)
            peaks[i] = fabsf(from[i]) > peaks[i] ? fabsf(from[i]) : peaks[i];
    }
}

static inline void wfx_apply_gains(wfx_bus in, const float *gains, size_t frames, wfx_bus out)
{
    for (size_t channel = 0; channel < out.channels; channel++)
        for (size_t i = 0; i < frames; i++)
            wfx_bus_f32(out, channel)[i] = gains[i] * wfx_bus_f32(in, channel)[i];
}

#endif

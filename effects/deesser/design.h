/* What the de-esser's paths have in common. A state-variable filter splits the sound into
 * low + sqrt(2) band + high, and a second one high-passes `high` again for the detector. For a gain
 * g, the output is low + sqrt(2 g) band + g high: a shelf whose poles and zeros are both
 * Butterworth's, so that it has no bump at any depth, and is a wire for g = 1. */
#ifndef WFX_DEESSER_DESIGN_H
#define WFX_DEESSER_DESIGN_H

#include "effects/common/dynamics.h"

enum {
    DEESSER_FREQ,
    DEESSER_THRESHOLD,
    DEESSER_RATIO,
    DEESSER_RANGE,
    DEESSER_ATTACK,
    DEESSER_RELEASE,
    DEESSER_GLIDING_COUNT,
    DEESSER_LISTEN = DEESSER_GLIDING_COUNT,
    DEESSER_PARAM_COUNT,
};

typedef struct wfx_deesser {
    wfx_stream stream;
    bool listens;
    double settings[DEESSER_GLIDING_COUNT];
} wfx_deesser;

/* The frequency becomes the gain of the integrators, the ratio dB of reduction per dB over, and a
 * time the share covered in one frame. */
static inline double wfx_deesser_setting(size_t param, double number, uint32_t rate_hz)
{
    if (param == DEESSER_FREQ)
        return tan(M_PI * fmin(number / rate_hz, 0.45));
    if (param == DEESSER_ATTACK || param == DEESSER_RELEASE)
        return wfx_share_per_frame(number, rate_hz);
    return param == DEESSER_RATIO ? 1 - 1 / number : number;
}

/* The start of each path's state. */
typedef struct wfx_deesser_control {
    const wfx_deesser *design;
    wfx_ramp settings[DEESSER_GLIDING_COUNT];
    double released_db, reduction_db;
} wfx_deesser_control;

static inline void wfx_deesser_control_init(wfx_deesser_control *control, const wfx_deesser *design)
{
    *control = (wfx_deesser_control){.design = design};
    for (size_t i = 0; i < DEESSER_GLIDING_COUNT; i++)
        control->settings[i].end = design->settings[i];
}

static inline void wfx_deesser_glide(void *state, size_t param, const wfx_value *value,
                                     uint32_t frames)
{
    wfx_deesser_control *control = state;
    wfx_ramp_aim(&control->settings[param],
                 wfx_deesser_setting(param, value->number, control->design->stream.rate_hz),
                 frames);
}

extern const wfx_path wfx_deesser_reference, wfx_deesser_cpu;

#endif

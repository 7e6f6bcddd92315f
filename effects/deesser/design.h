/* What the de-esser's paths have in common. A state-variable filter splits the sound into low +
 * sqrt(2) band + high, and a second one high-passes `high` again for the detector. For a gain g,
 * the output is low + sqrt(2 g) band + g high: a shelf whose poles and zeros are both
 * Butterworth's, so that it has no bump at any depth, and passes the input unchanged for g = 1. */
#ifndef WFX_DEESSER_DESIGN_H
#define WFX_DEESSER_DESIGN_H

#include "effects/common/dynamics_settings.h"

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

_Static_assert((int)DEESSER_GLIDING_COUNT == WFX_DYNAMICS_SETTINGS,
               "the ramps are indexed by parameter");

/* The opened effect. Each path's state begins with a copy of it. */
typedef struct wfx_deesser {
    wfx_dynamics_settings settings;
    bool listens;
    double released_db, reduction_db;
} wfx_deesser;

extern const wfx_path wfx_deesser_reference, wfx_deesser_cpu;

#endif

/* The gains that give each of a plate's outputs the power of pink noise fed to both drivers. */
#ifndef WFX_EFFECTS_PLATE_LOUDNESS_H
#define WFX_EFFECTS_PLATE_LOUDNESS_H

#include "effects/plate/model.h"

/* Sets the `gains` of a plate whose modes are listed, and its `probes` if it may glide.
 * Errors: WFX_ERR_MEMORY. */
wfx_status wfx_plate_set_loudness(wfx_plate *plate, wfx_error *err);

/* The power that the modes hold, and that which the pickups take from them. */
typedef struct wfx_plate_powers {
    double held;
    double left, right, cross;
} wfx_plate_powers;

/* From the probes alone, and so quick enough for the audio thread. */
wfx_plate_powers wfx_plate_estimate_powers(const wfx_plate *plate, wfx_decay decay,
                                           const unsigned phases[MODAL_COORDINATES]);

double wfx_plate_output_power(wfx_plate_powers powers, wfx_width width, size_t side);

#endif

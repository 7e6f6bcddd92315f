/* A plate's impulse responses, computed from its modes without playing them. */
#ifndef WFX_EFFECTS_PLATE_RESPONSE_H
#define WFX_EFFECTS_PLATE_RESPONSE_H

#include "effects/plate/model.h"

/* Of each pair: to the left output from the left and the right input, then to the right output. */
enum { WFX_PLATE_RESPONSES = 4 };

/* The time for the slowest mode to fall by 130 dB, which is below float32's rounding. */
size_t wfx_plate_response_frames(const wfx_plate *plate);

/* The work of wfx_plate_compute_responses(), in the units of a stage. */
double wfx_plate_response_flops(const wfx_plate *plate);

/* Writes every pair's responses end to end, with the width and the gains but no pre-delay.
 * Errors: WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_plate_compute_responses(const wfx_plate *plate, const wfx_host *host, double *taps,
                                       wfx_error *err);

#endif

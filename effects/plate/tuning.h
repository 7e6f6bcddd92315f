/* The coefficients of a running plate, updated as its keys glide. All three paths use them.
 * [audio-thread] */
#ifndef WFX_EFFECTS_PLATE_TUNING_H
#define WFX_EFFECTS_PLATE_TUNING_H

#include "effects/common/glides.h"
#include "effects/plate/loudness.h"

typedef struct wfx_plate_tuning {
    wfx_span span;

    /* The change to apply to the modes before the span is played. Only new points cross-fade. */
    modal_change change;
    bool points_fade;

    /* Makes up for the loudness of a new decay or new drivers. It is applied to the input, so a
     * tail that is already ringing keeps its level. */
    wfx_fade input_gain;
    wfx_fade output_gains[2][2]; /* by output, then pickup */

    const wfx_plate *plate;
    wfx_glides glides;
    wfx_plate_powers opened, powers;
} wfx_plate_tuning;

void wfx_plate_tuning_start(wfx_plate_tuning *tuning, const wfx_plate *plate);

/* The glide() of a path whose state begins with its tuning. */
void wfx_plate_glide(void *tuning, size_t param, const wfx_value *value, uint32_t frames);

/* Moves on to the next span, of at most `frames`. */
void wfx_plate_tuning_next(wfx_plate_tuning *tuning, uint32_t frames);

#endif

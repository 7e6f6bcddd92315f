/* The coefficients of a running network, updated as its keys glide. All three paths use them.
 * [audio-thread] */
#ifndef WFX_EFFECTS_REVERB_TUNING_H
#define WFX_EFFECTS_REVERB_TUNING_H

#include "effects/common/glides.h"
#include "effects/reverb/network.h"

typedef struct wfx_network_tuning {
    wfx_span span;

    /* Whether the lines are to take their absorption from `range` before the span is played. */
    bool absorption_changes;
    fade_share absorption_share;
    wfx_absorption_range range;

    /* Makes up for the loudness of a new decay. It is applied to the lines' input, so a tail that
     * is already ringing keeps its level. */
    wfx_fade input_gain;
    wfx_fade depth, early_gain, late_gain, own_gain, other_gain;

    const wfx_reverb *reverb;
    wfx_glides glides;
    wfx_decay decay; /* it may lag behind the keys' */
    double opened_power;
    bool decay_lags, absorption_fades;
} wfx_network_tuning;

void wfx_network_tuning_start(wfx_network_tuning *tuning, const wfx_reverb *reverb);

/* The glide() of a path whose state begins with its tuning. */
void wfx_network_glide(void *tuning, size_t param, const wfx_value *value, uint32_t frames);

/* Moves on to the next span, of at most `frames`. */
void wfx_network_tuning_next(wfx_network_tuning *tuning, uint32_t frames);

#endif

#include "effects/plate/tuning.h"

#include <math.h>

/* Returns whether any point has moved. */
static bool follow_points(wfx_plate_tuning *tuning)
{
    bool moved = false;
    for (size_t i = 0; i < MODAL_COORDINATES; i++) {
        const unsigned phase = (unsigned)lround(0x1p31 * tuning->glides.numbers[WFX_RAMP_OWN + i]);
        moved |= phase != tuning->change.phases[i];
        tuning->change.phases[i] = phase;
    }
    return moved;
}

/* The estimates give only the change from the loudness that open() worked out. */
static void follow_levels(wfx_plate_tuning *tuning)
{
    const wfx_plate *plate = tuning->plate;
    const wfx_width opened_width = wfx_width_of(plate->keys.width);
    const wfx_width width = wfx_width_of(tuning->glides.numbers[WFX_REVERB_WIDTH]);
    const double input_power = tuning->opened.held / tuning->powers.held;
    wfx_fade_to(&tuning->input_gain, sqrt(input_power));
    for (size_t side = 0; side < 2; side++) {
        const double was = wfx_plate_output_power(tuning->opened, opened_width, side);
        const double is = input_power * wfx_plate_output_power(tuning->powers, width, side);
        const double gain = plate->gains[side] * sqrt(was / is);
        wfx_fade_to(&tuning->output_gains[side][side], gain * width.own);
        wfx_fade_to(&tuning->output_gains[side][1 - side], gain * width.other);
    }
}

void wfx_plate_tuning_start(wfx_plate_tuning *tuning, const wfx_plate *plate)
{
    *tuning = (wfx_plate_tuning){.plate = plate};
    wfx_glides_start(&tuning->glides, &plate->keys, plate->rate_hz, plate->points,
                     MODAL_COORDINATES);
    follow_points(tuning);
    tuning->opened = tuning->powers =
        wfx_plate_estimate_powers(plate, plate->keys.decay, tuning->change.phases);
    follow_levels(tuning);
}

void wfx_plate_glide(void *tuning, size_t param, const wfx_value *value, uint32_t frames)
{
    wfx_glides *glides = &((wfx_plate_tuning *)tuning)->glides;
    if (param >= WFX_PLATE_POINTS)
        wfx_glides_aim(glides, WFX_RAMP_OWN + param - WFX_PLATE_POINTS, value->number, frames);
    else
        wfx_glides_aim_key(glides, param, value, frames);
}

void wfx_plate_tuning_next(wfx_plate_tuning *tuning, uint32_t frames)
{
    const wfx_decay old_decay = tuning->glides.decay;
    modal_change *change = &tuning->change;
    tuning->span = wfx_glides_next(&tuning->glides, frames);
    change->has_decay = !wfx_decay_equals(old_decay, tuning->glides.decay);
    change->has_points = tuning->span.reads_keys && follow_points(tuning);
    if (change->has_decay || change->has_points) {
        change->decay = wfx_plate_modal_decay(tuning->plate, tuning->glides.decay);
        tuning->powers =
            wfx_plate_estimate_powers(tuning->plate, tuning->glides.decay, change->phases);
    }
    if (tuning->span.reads_keys)
        follow_levels(tuning);
    if (tuning->span.reads_keys || tuning->span.share.step == 0)
        tuning->points_fade = change->has_points;
}

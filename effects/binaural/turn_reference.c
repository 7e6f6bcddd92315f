/* The turning filter in float64, with its taps worked out anew for every frame. */
#include <stdlib.h>
#include <string.h>

#include "effects/binaural/turn.h"

typedef struct turn_filter {
    const wfx_binaural *effect;
    size_t line_frames;
    double lines[]; /* by input, with the newest frame first */
} turn_filter;

static wfx_status start(const wfx_binaural *effect, const wfx_setup *setup, void **state,
                        wfx_error *err)
{
    (void)setup;
    const size_t frames = effect->rings.first_frame + effect->rings.frames;
    turn_filter *self = *state =
        calloc(1, sizeof *self + effect->base.filter.inputs * frames * sizeof(double));
    if (!self)
        return wfx_out_of_memory(err);
    *self = (turn_filter){effect, frames};
    return WFX_OK;
}

/* The direct sound of an input at an ear, if the head had always been at this yaw. */
static double direct_sound(const turn_filter *self, size_t input, size_t ear, double yaw)
{
    const wfx_rings *rings = &self->effect->rings;
    const turn_source source = self->effect->sources[input];
    const double *line = self->lines + input * self->line_frames + rings->first_frame;
    const double azimuth = source.azimuth - yaw;
    double sum = 0;
    for (long degree = lround(floor(azimuth)); degree <= lround(ceil(azimuth)); degree++) {
        const double *taps = wfx_ring_taps(rings, (size_t)source.ring, degree, ear);
        const double nearness = 1 - fabs((double)degree - azimuth);
        for (size_t k = 0; k < rings->frames; k++)
            sum += nearness * taps[k] * line[k];
    }
    return sum;
}

static wfx_status add(void *state, const wfx_turn_piece *piece, wfx_error *err)
{
    (void)err;
    turn_filter *self = state;
    for (size_t input = 0; input < piece->in.channels; input++) {
        double *line = self->lines + input * self->line_frames;
        for (uint32_t i = 0; i < piece->frames && self->effect->sources[input].ring != TURN_NO_RING;
             i++) {
            memmove(line + 1, line, (self->line_frames - 1) * sizeof *line);
            line[0] = wfx_bus_f64(piece->in, input)[i];
            const double faded = fmin(1, (piece->done_frames + i + 1.0) / piece->step_frames);
            for (size_t ear = 0; ear < WFX_EARS && piece->is_turned; ear++)
                wfx_bus_f64(piece->out, ear)[i] +=
                    (1 - faded) * direct_sound(self, input, ear, piece->from_yaw) +
                    faded * direct_sound(self, input, ear, piece->to_yaw) -
                    direct_sound(self, input, ear, self->effect->yaw);
        }
    }
    return WFX_OK;
}

const wfx_turn_filter wfx_turn_reference = {start, add, .stop = free};

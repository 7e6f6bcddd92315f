/* The de-esser by its definition, one frame at a time in float64. */
#include <stdlib.h>

#include "effects/deesser/design.h"

/* A state-variable filter with trapezoidal integrators, and its last outputs. */
typedef struct filter {
    double first, second;
    double high, band, low;
} filter;

typedef struct channel {
    filter split, detector;
} channel;

typedef struct deesser {
    wfx_deesser control;
    channel channels[];
} deesser;

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    stage->fixed_bytes = ((const wfx_deesser *)effect)->settings.stream.channels * sizeof(channel);
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    deesser *self = *state = calloc(1, sizeof *self + setup->stage.fixed_bytes);
    if (!self)
        return wfx_out_of_memory(err);
    self->control = *(const wfx_deesser *)effect;
    return WFX_OK;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    deesser *self = state;
    self->control.released_db = self->control.reduction_db = 0;
    memset(self->channels, 0, self->control.settings.stream.channels * sizeof(channel));
    return WFX_OK;
}

static void step(filter *f, double g, double input)
{
    f->high = (input - (M_SQRT2 + g) * f->first - f->second) / (1 + M_SQRT2 * g + g * g);
    f->band = g * f->high + f->first;
    f->low = g * f->band + f->second;
    f->first = f->band + g * f->high;
    f->second = f->low + g * f->band;
}

static double next_gain(wfx_deesser *control, const double *settings, double peak)
{
    const double over_db = fmax(20 * log10(peak) - settings[DEESSER_THRESHOLD], 0);
    const double wanted_db = fmin(settings[DEESSER_RATIO] * over_db, settings[DEESSER_RANGE]);
    control->released_db += settings[DEESSER_RELEASE] * (wanted_db - control->released_db);
    control->released_db = fmax(control->released_db, wanted_db);
    control->reduction_db +=
        settings[DEESSER_ATTACK] * (control->released_db - control->reduction_db);
    return pow(10, -control->reduction_db / 20);
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    deesser *self = state;
    for (uint32_t i = 0; i < frames; i++) {
        double settings[DEESSER_GLIDING_COUNT], peak = 0;
        wfx_ramps_at(self->control.settings.ramps, DEESSER_GLIDING_COUNT, i, settings);
        for (size_t index = 0; index < in.channels; index++) {
            channel *own = &self->channels[index];
            step(&own->split, settings[DEESSER_FREQ], wfx_bus_f64(in, index)[i]);
            step(&own->detector, settings[DEESSER_FREQ], own->split.high);
            peak = fmax(peak, fabs(own->detector.high));
        }
        const double gain = next_gain(&self->control, settings, peak);
        for (size_t index = 0; index < in.channels; index++) {
            const filter *split = &self->channels[index].split;
            const double removed =
                (M_SQRT2 - sqrt(2 * gain)) * split->band + (1 - gain) * split->high;
            wfx_bus_f64(out, index)[i] =
                self->control.listens ? removed : wfx_bus_f64(in, index)[i] - removed;
        }
    }
    wfx_ramps_advance(self->control.settings.ramps, DEESSER_GLIDING_COUNT, frames);
    return WFX_OK;
}

const wfx_path wfx_deesser_reference = {plan, start, process,
                                        free, reset, .glide = wfx_dynamics_glide};

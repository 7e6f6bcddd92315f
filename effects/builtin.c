#include "effects/builtin.h"

extern const wfx_descriptor wfx_effect_amp;
extern const wfx_descriptor wfx_effect_apo;
extern const wfx_descriptor wfx_effect_binaural;
extern const wfx_descriptor wfx_effect_channels;
extern const wfx_descriptor wfx_effect_compressor;
extern const wfx_descriptor wfx_effect_convolve;
extern const wfx_descriptor wfx_effect_crossover;
extern const wfx_descriptor wfx_effect_deesser;
extern const wfx_descriptor wfx_effect_delay;
extern const wfx_descriptor wfx_effect_eq;
extern const wfx_descriptor wfx_effect_gain;
extern const wfx_descriptor wfx_effect_gate;
extern const wfx_descriptor wfx_effect_limiter;
extern const wfx_descriptor wfx_effect_matrix;
extern const wfx_descriptor wfx_effect_plate;
extern const wfx_descriptor wfx_effect_reverb;
extern const wfx_descriptor wfx_effect_room;

const wfx_descriptor *const wfx_builtin_effects[] = {
    &wfx_effect_amp,       &wfx_effect_apo,        &wfx_effect_binaural,
    &wfx_effect_channels,  &wfx_effect_compressor, &wfx_effect_convolve,
    &wfx_effect_crossover, &wfx_effect_deesser,    &wfx_effect_delay,
    &wfx_effect_eq,        &wfx_effect_gain,       &wfx_effect_gate,
    &wfx_effect_limiter,   &wfx_effect_matrix,     &wfx_effect_plate,
    &wfx_effect_reverb,    &wfx_effect_room,       NULL,
};

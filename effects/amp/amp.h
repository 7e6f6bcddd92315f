/* The open effect, and what its paths share. Each channel is one instance of the model:
 *
 *   v = model(input gain times the sample)
 *   the result is output gain times (v - mean), and then mean += dc_rate (v - mean)
 *
 * A path starts as if its input had always been silent, with `mean` at the v that this gives. With
 * a dc_rate of 0, `mean` is 0. */
#ifndef WFX_EFFECTS_AMP_AMP_H
#define WFX_EFFECTS_AMP_AMP_H

#include <warpfx/plugin.h>

#include "effects/amp/model.h"

enum { WFX_AMP_INPUT = 1, WFX_AMP_OUTPUT }; /* the parameters that glide */

typedef struct wfx_amp_gains {
    wfx_ramp input, output;
    double trim; /* for the model's loudness; it is part of `output` */
} wfx_amp_gains;

typedef struct wfx_amp {
    const wfx_amp_model *model;
    uint32_t channels;
    unsigned threads;
    wfx_amp_gains gains;
    double dc_rate;
} wfx_amp;

/* The glide() of a path whose state begins with its wfx_amp_gains. */
void wfx_amp_glide(void *state, size_t param, const wfx_value *value, uint32_t frames);

extern const wfx_path wfx_amp_reference, wfx_amp_cpu, wfx_amp_gpu;
extern const wfx_self_test wfx_amp_self_test;
wfx_largest_buffer wfx_amp_largest_buffer;

/* Not an LSTM, nor a WaveNet with a convolution of about 60,000 taps or more. */
bool wfx_amp_gpu_can_run(const wfx_amp_model *model);

#endif

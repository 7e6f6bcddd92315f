/* What the descriptor needs of the GPU path, besides wfx_amp_gpu. */
#ifndef WFX_EFFECTS_AMP_GPU_H
#define WFX_EFFECTS_AMP_GPU_H

#include "effects/amp/amp.h"

/* Not an LSTM, nor a WaveNet with a convolution of tens of thousands of taps. */
bool wfx_amp_gpu_can_run(const wfx_amp_model *model);

wfx_largest_buffer wfx_amp_largest_buffer;

extern const wfx_self_test wfx_amp_self_test;

#endif

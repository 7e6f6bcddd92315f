/* The paths of a wfx_binaural: the convolver's, and after them the turning filter. */
#ifndef WFX_BINAURAL_PATHS_H
#define WFX_BINAURAL_PATHS_H

#include "effects/binaural/turn.h"

extern const wfx_path wfx_binaural_reference, wfx_binaural_cpu, wfx_binaural_gpu;
wfx_largest_buffer wfx_binaural_largest_buffer;

/* The convolver's parts, of which those that have no slack also turn the head. */
wfx_status wfx_binaural_split(const void *effect, const wfx_split_request *request,
                              wfx_part **parts, size_t *count, wfx_error *err);

/* That of kernels/gpu/turn.cl. */
extern const wfx_self_test wfx_turn_self_test;

#endif

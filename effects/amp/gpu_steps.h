/* A WaveNet as kernels/gpu/wavenet.cl takes it: a list of steps, their weights, and rings. */
#ifndef WFX_EFFECTS_AMP_GPU_STEPS_H
#define WFX_EFFECTS_AMP_GPU_STEPS_H

#include <stdbool.h>

#include "effects/amp/model.h"
#include "kernels/gpu/wavenet_layout.h"

enum { WFX_QUAD_BYTES = 4 * sizeof(float) };

/* All but the weights are for one instance. */
typedef struct wfx_wavenet_layout {
    uint32_t slice_frames; /* the most that go through at once, in whole tiles */
    uint32_t step_count;
    uint64_t weight_quads, ring_quads;
    wavenet_ring result;     /* the first channel of its quad */
    uint64_t multiply_adds;  /* for a frame, with the padding */
    uint64_t frame_quads;    /* that a frame takes in the rings */
    uint64_t streamed_quads; /* that a slice writes, and reads of earlier slices */
    uint64_t most_turns;     /* of one step */
} wfx_wavenet_layout;

/* The most loop iterations that a thread needs to take its frames through the step. */
uint64_t wfx_wavenet_turns(const wavenet_step *step);

/* Fills `steps` too, unless that is NULL. */
wfx_wavenet_layout wfx_wavenet_lay_out(const wfx_wavenet *net, uint32_t slice_frames,
                                       wavenet_step *steps);

/* Fills zeroed `weights`, and gives the model's output in silence. False if memory runs out. */
bool wfx_wavenet_pack(const wfx_wavenet *net, const wavenet_step *steps, float *weights,
                      double *rest);

#endif

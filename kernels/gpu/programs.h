/* The kernel sources of this folder, as the build embeds them. */
#ifndef WFX_KERNELS_GPU_PROGRAMS_H
#define WFX_KERNELS_GPU_PROGRAMS_H

#include <warpfx/gpu.h>

/* convolver.cl, which effects/convolver/gpu.c drives. */
extern const wfx_gpu_program wfx_gpu_convolver;

/* mix.cl, with the kernels "scale", "mix_rows", "mix_spans" and "count_non_finite". */
extern const wfx_gpu_program wfx_gpu_mix;

/* modal.cl, which effects/plate/gpu.c drives. */
extern const wfx_gpu_program wfx_gpu_modal;

/* network.cl, which effects/reverb/gpu.c drives. */
extern const wfx_gpu_program wfx_gpu_network;

/* room.cl, which effects/room/render_gpu.c drives. */
extern const wfx_gpu_program wfx_gpu_room;

/* turn.cl, which effects/binaural/turn_gpu.c drives. */
extern const wfx_gpu_program wfx_gpu_turn;

/* wavenet.cl, which effects/amp/gpu.c drives. */
extern const wfx_gpu_program wfx_gpu_wavenet;

#endif

/* The two kinds of stage that keep a batch on its GPU. Errors: those of making a processor. */
#ifndef WFX_API_CLIPS_GPU_STAGES_H
#define WFX_API_CLIPS_GPU_STAGES_H

#include "host/api/clips/gpu_signal.h"
#include "host/api/clips/survey.h"

typedef struct wfx_gpu_stage {
    const wfx_clip_survey *survey;
    wfx_gpu_handle gpu;
    void *cuda_stream;
    wfx_gpu_signal in, out; /* `out` arrives silent, and as long as `in` */
} wfx_gpu_stage;

/* How long a signal must be, for clips of up to so many frames. */
size_t wfx_gpu_stage_frames(uint64_t frames, bool has_stage_in_turn);

/* `sounds` is NULL, or has the IRs of the entry, on the GPU. */
wfx_status wfx_gpu_stage_run_together(wfx_gpu_stage *stage, size_t entry,
                                      const wfx_lent_sounds *sounds, wfx_error *err);

/* Runs the request's clip through a processor, which is either zeroed or was used for the clip
 * before. */
wfx_status wfx_gpu_stage_run_clip(const wfx_gpu_stage *stage, wfx_clip_processor *own,
                                  wfx_clip_request request, wfx_error *err);

#endif

/* The results of a batch, in host memory. The length of a clip's result is known only once its
 * effects are open, or even once it has ended. So the array is laid out for the first clip, and the
 * extra frames of a longer clip are stored separately. Only in that case is the array copied
 * again. */
#ifndef WFX_API_CLIPS_RESULTS_H
#define WFX_API_CLIPS_RESULTS_H

#include <warpfx/warpfx.h>

typedef struct wfx_clip_result {
    size_t frames; /* so far */
    wfx_bus excess;
} wfx_clip_result;

typedef struct wfx_results {
    wfx_array array;
    wfx_clip_result *clips;
} wfx_results;

/* Fills zeroed results. Release them even after a failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_results_init(wfx_results *results, size_t clips, uint32_t channels, uint64_t frames,
                            wfx_error *err);

/* Where a clip's next frames go; its `f32` is NULL if they do not fit there. Whoever fills it adds
 * to the clip's `frames`. [any thread, but one for each clip] */
wfx_bus wfx_results_room(const wfx_results *results, size_t clip, size_t frames);

/* Appends float32 or float64 frames. Errors: WFX_ERR_MEMORY. [any thread, but one for each clip] */
wfx_status wfx_results_append(wfx_results *results, size_t clip, wfx_bus from, size_t frames,
                              wfx_error *err);

/* Grows the array, if needed, to hold every clip's frames. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_results_finish(wfx_results *results, wfx_error *err);

/* Leaves it zeroed. */
void wfx_results_release(wfx_results *results);

#endif

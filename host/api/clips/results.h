/* The results of a batch, in host memory. How long a clip sounds is known only once its effects are
 * open, or even once it has ended. So the array is laid out for the first clip, what another has
 * beyond that is kept aside, and only then is there a second copy. */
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

/* Fills a zeroed one, which is to be released even after a failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_results_init(wfx_results *results, size_t clips, uint32_t channels, uint64_t frames,
                            wfx_error *err);

/* Where a clip's next frames go; its `f32` is NULL if they do not fit there. Whoever fills it adds
 * to the clip's `frames`. [any thread, but one for each clip] */
wfx_bus wfx_results_room(const wfx_results *results, size_t clip, size_t frames);

/* From either domain. Errors: WFX_ERR_MEMORY. [any thread, but one for each clip] */
wfx_status wfx_results_append(wfx_results *results, size_t clip, wfx_bus from, size_t frames,
                              wfx_error *err);

/* Makes the array hold them all. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_results_finish(wfx_results *results, wfx_error *err);

/* Leaves it zeroed. */
void wfx_results_release(wfx_results *results);

#endif

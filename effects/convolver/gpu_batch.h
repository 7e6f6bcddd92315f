/* Many whole clips on a GPU, each through a filter of its own. They run as one wide filter, so
 * there are four launches however many they are, and one more if their taps are on the GPU already.
 */
#ifndef WFX_EFFECTS_GPU_BATCH_H
#define WFX_EFFECTS_GPU_BATCH_H

#include <warpfx/warpfx.h>

#include "effects/convolver/convolver.h"

/* It is always the same, so that a clip's rounding does not depend on the others. */
enum { WFX_GPU_BATCH_BLOCK_FRAMES = 4096 };

typedef struct wfx_gpu_batch {
    size_t clips;
    const wfx_filter **filters; /* by clip; alike in their inputs and outputs */

    /* NULL, or one sound on the GPU for all the clips or for each, whose channel r has the taps of
     * response r; what it lacks of them is silent. `sound_memory` begins at the first one's data.
     */
    const wfx_array *sounds;
    size_t sound_count;
    wfx_gpu_buffer *sound_memory;
} wfx_gpu_batch;

/* The filter of an open effect that is nothing more than one; otherwise NULL. */
static inline const wfx_filter *wfx_filter_of(const wfx_descriptor *descriptor, const void *effect)
{
    return descriptor->gpu == &wfx_convolver_gpu ? effect : NULL;
}

/* The buses have each clip's channels in turn, and one stride, of two whole blocks or more, which
 * is the clips' length. It waits for the result. Errors: WFX_ERR_MEMORY, WFX_ERR_DEVICE. [set-up]
 */
wfx_status wfx_gpu_batch_convolve(const wfx_gpu_batch *batch, const wfx_host *host, wfx_gpu *gpu,
                                  wfx_bus in, wfx_bus out, wfx_error *err);

#endif

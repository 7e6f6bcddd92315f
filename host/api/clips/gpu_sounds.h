/* IRs that are on the GPU. They stay there if `convolve` takes them as they are. For any other use
 * an effect must read them, so they are brought to the host. */
#ifndef WFX_API_CLIPS_GPU_SOUNDS_H
#define WFX_API_CLIPS_GPU_SOUNDS_H

#include "host/api/clips/chain.h"
#include "host/device/device.h"

/* The copies in host memory. */
typedef struct wfx_gpu_sounds {
    float **copies;
    size_t count;
} wfx_gpu_sounds;

/* Downloads each IR that cannot stay on the GPU, or `all` of them, and gives the copies to the
 * chain's effects. Errors: WFX_ERR_MEMORY, WFX_ERR_DEVICE. */
wfx_status wfx_gpu_sounds_download(wfx_gpu_sounds *sounds, wfx_clip_chain *chain,
                                   wfx_device *device, bool all, wfx_error *err);

/* The IRs of a top-level entry that are still on the GPU, or NULL. */
const wfx_lent_sounds *wfx_gpu_sounds_of(const wfx_clip_chain *chain, size_t entry);

void wfx_gpu_sounds_release(wfx_gpu_sounds *sounds);

#endif

/* Looks for NaN and infinity in the arrays of a batch that are on the GPU. */
#ifndef WFX_API_CLIPS_GPU_FINITE_H
#define WFX_API_CLIPS_GPU_FINITE_H

#include "host/api/clips/chain.h"
#include "host/device/device.h"

/* As on the host: warns of any in the input, and refuses an impulse response that has any.
 * Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY, WFX_ERR_DEVICE. */
wfx_status wfx_gpu_check_finite(wfx_clip_chain *chain, wfx_device *device, const wfx_array *in,
                                wfx_error *err);

#endif

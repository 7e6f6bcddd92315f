/* Takes clips that are on a CUDA device through a chain, on the caller's stream. */
#ifndef WFX_API_CLIPS_GPU_PASS_H
#define WFX_API_CLIPS_GPU_PASS_H

#include "host/api/clips/chain.h"

typedef struct wfx_gpu_pass wfx_gpu_pass;

/* The chain is borrowed. Destroy *out even after a failure. Errors: WFX_ERR_DEVICE, WFX_ERR_MEMORY.
 */
wfx_status wfx_gpu_pass_create(wfx_clip_chain *chain, wfx_section whole, wfx_array in,
                               void *cuda_stream, wfx_gpu_pass **out, wfx_error *err);

/* Works until the clock of wfx_seconds() reaches the deadline. Once it is done, it gives *result
 * its shape. Errors: those of making a processor. */
wfx_status wfx_gpu_pass_run(wfx_gpu_pass *pass, double deadline, wfx_array *result, wfx_error *err);

/* Writes the result and releases the GPU. Call it only once. Errors: WFX_ERR_DEVICE,
 * WFX_ERR_MEMORY. */
wfx_status wfx_gpu_pass_deliver(wfx_gpu_pass *pass, const wfx_array *to, wfx_error *err);

/* Accepts NULL. */
void wfx_gpu_pass_destroy(wfx_gpu_pass *pass);

#endif

/* A plan's two responses, in each domain. They overwrite `taps` with one receiver's frames after
 * the other's. Errors: WFX_ERR_MEMORY, and on the GPU WFX_ERR_DEVICE. [set-up] */
#ifndef WFX_EFFECTS_ROOM_RENDER_H
#define WFX_EFFECTS_ROOM_RENDER_H

#include <warpfx/plugin.h>

#include "kernels/gpu/room_layout.h"

wfx_status wfx_room_render_reference(const room_plan *plan, const room_image *images, double *taps,
                                     wfx_error *err);

wfx_status wfx_room_render_cpu(const room_plan *plan, const room_image *images, double *taps,
                               wfx_error *err);

wfx_status wfx_room_render_gpu(wfx_gpu *gpu, const room_plan *plan, const room_image *images,
                               double *taps, wfx_error *err);

extern const wfx_self_test wfx_room_self_test;

#endif

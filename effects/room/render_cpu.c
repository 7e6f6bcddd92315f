#include "effects/room/render.h"

#include <stdlib.h>

#include "kernels/cpu/room.h"
#include "kernels/cpu/simd.h"

wfx_status wfx_room_render_cpu(const room_plan *plan, const room_image *images, double *taps,
                               wfx_error *err)
{
    wfx_room_trains *trains = calloc(plan->early_frames, sizeof *trains);
    if (!trains)
        return wfx_out_of_memory(err);
    WFX_SIMD_PICK(wfx_room)->render(taps, plan, images, trains);
    free(trains);
    return WFX_OK;
}

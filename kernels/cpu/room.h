/* A room's responses from one source, with a subband of room_layout.h in each lane. */
#ifndef WFX_KERNELS_ROOM_H
#define WFX_KERNELS_ROOM_H

#include "kernels/gpu/room_layout.h"

/* One frame of every subband's trains. */
typedef struct wfx_room_trains {
    float specular[ROOM_SUBBANDS], scattered[ROOM_SUBBANDS];
} wfx_room_trains;

typedef struct wfx_room_kernels {
    /* Overwrites `taps` with one receiver's response after the other. `trains` is scratch:
     * early_frames of zeros. */
    void (*render)(double *taps, const room_plan *plan, const room_image *images,
                   wfx_room_trains *trains);
} wfx_room_kernels;

extern const wfx_room_kernels wfx_room_baseline, wfx_room_avx2, wfx_room_avx512;

#endif

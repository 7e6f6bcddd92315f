/* From a source's place in a room to the plan that the kernels render: its images in the walls, and
 * the tail that takes over from them. */
#ifndef WFX_EFFECTS_ROOM_IMAGES_H
#define WFX_EFFECTS_ROOM_IMAGES_H

#include "effects/room/shoebox.h"

/* The points lie inside the room, clear of its walls. */
typedef struct wfx_room_scene {
    const wfx_shoebox *room;
    wfx_point source, receivers[ROOM_RECEIVERS];
    uint32_t rate_hz;
    uint64_t wall_seed;  /* how the walls scatter, which the sources in one room share */
    uint64_t noise_seed; /* the tail, which they do not */
} wfx_room_scene;

/* The length of every response, wherever the source and the receivers are. */
uint64_t wfx_room_frames(const wfx_shoebox *room, uint32_t rate_hz);

/* The share of that in which the sound only dies away. */
uint64_t wfx_room_decay_frames(const wfx_shoebox *room, uint32_t rate_hz);

/* Frame 0 is the direct sound's arrival at the nearer receiver. The level is arbitrary.
 * free() *images, even after a failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_room_plan(const wfx_room_scene *scene, room_plan *plan, room_image **images,
                         wfx_error *err);

#endif

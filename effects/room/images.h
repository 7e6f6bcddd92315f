/* From a source's place in a room to the plan that the kernels render: its images in the walls, and
 * the tail that takes over from them. */
#ifndef WFX_EFFECTS_ROOM_IMAGES_H
#define WFX_EFFECTS_ROOM_IMAGES_H

#include "effects/room/scene.h"

/* The length of every response, wherever the source and the receivers are. */
uint64_t wfx_room_frames(const wfx_shoebox *room, uint32_t rate_hz);

/* The part of that length in which the sound only dies away. */
uint64_t wfx_room_decay_frames(const wfx_shoebox *room, uint32_t rate_hz);

/* Frame 0 is the direct sound's arrival at the nearer receiver. The level is arbitrary.
 * free() *images, even after a failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_room_plan(const wfx_room_scene *scene, room_plan *plan, room_image **images,
                         wfx_error *err);

#endif

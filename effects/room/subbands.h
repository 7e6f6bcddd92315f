/* The colour of a room: the filters and losses of each band, at each receiver. */
#ifndef WFX_EFFECTS_ROOM_SUBBANDS_H
#define WFX_EFFECTS_ROOM_SUBBANDS_H

#include "effects/room/scene.h"

/* Sets the plan's specular_walls, and all of its subbands but tail_gain, which the images decide.
 * `first_metres` is the whole path of the first reflection. */
void wfx_room_tune_subbands(const wfx_room_scene *scene, double first_metres, room_plan *plan);

#endif

/* One source and its receivers in a room. */
#ifndef WFX_EFFECTS_ROOM_SCENE_H
#define WFX_EFFECTS_ROOM_SCENE_H

#include "effects/room/shoebox.h"

/* The points lie inside the room, clear of its walls. */
typedef struct wfx_room_scene {
    const wfx_shoebox *room;
    wfx_room_point source, receivers[ROOM_RECEIVERS];
    uint32_t rate_hz;
    uint64_t wall_seed;  /* how the walls scatter, which the sources in one room share */
    uint64_t noise_seed; /* the tail, which they do not */
} wfx_room_scene;

#endif

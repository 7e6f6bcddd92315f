/* A rectangular room, and how fast each octave decays in it. */
#ifndef WFX_EFFECTS_ROOM_SHOEBOX_H
#define WFX_EFFECTS_ROOM_SHOEBOX_H

#include "effects/common/reverberation.h"
#include "kernels/gpu/room_layout.h"

enum { WFX_ROOM_AXES = 3, WFX_ROOM_MID_BAND = 3 };

/* Metres along the length, the breadth and the height. */
typedef struct wfx_room_point {
    double at[WFX_ROOM_AXES];
} wfx_room_point;

typedef struct wfx_shoebox {
    wfx_room_point size;
    /* Nepers of amplitude at each wall and in each metre, and the times that they come to. */
    double wall_loss[ROOM_BANDS], air_loss[ROOM_BANDS];
    double decay_seconds[ROOM_BANDS];
    bool has_given_times; /* false if all three are auto */
} wfx_shoebox;

/* The words of the `walls` parameter. */
extern const char *const wfx_wall_names[];

/* `walls` indexes those words. `values` begins with the reverbs' common parameters, whose decay
 * times, where they are given, scale the losses. */
wfx_shoebox wfx_shoebox_of(wfx_room_point size, int walls, const wfx_value *values);

static inline double wfx_room_band_hz(size_t band)
{
    return 125 << band;
}

#endif

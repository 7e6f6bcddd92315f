/* Sets a chain's keys to where their MIDI pedals stand, before the chain is played. Otherwise a new
 * preset would be heard at full level although the volume pedal is down. [main-thread] */
#ifndef WFX_CONTROL_PEDALS_H
#define WFX_CONTROL_PEDALS_H

#include "host/control/midi_dispatch.h"

typedef struct wfx_pedals {
    const wfx_midi_map *map;           /* the bindings that apply to every chain */
    const wfx_midi_dispatch *dispatch; /* NULL if there is no MIDI */
} wfx_pedals;

/* Changes only keys that glide, as a setlist does, and only if their controller has ever moved. */
void wfx_pedals_apply(wfx_pedals pedals, wfx_graph_spec *spec);

#endif

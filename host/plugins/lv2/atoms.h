/* Writes the events of an LV2 plugin's input sequence. */
#ifndef WFX_PLUGINS_LV2_ATOMS_H
#define WFX_PLUGINS_LV2_ATOMS_H

#include <lv2/atom/forge.h>

#include "host/plugins/lv2/plugin.h"

typedef struct wfx_lv2_atoms {
    LV2_Atom_Forge forge;
    LV2_URID set, property, value, midi;
    LV2_URID position, frame, speed, bar, bar_beat, beat_unit, beats_per_bar, tempo;
} wfx_lv2_atoms;

/* [set-up] */
void wfx_lv2_atoms_init(wfx_lv2_atoms *atoms);

/* Each appends one event to the forge's open sequence. `path` is for a parameter that takes one.
 * [audio-thread] */
void wfx_lv2_write_set(wfx_lv2_atoms *atoms, uint32_t frame, wfx_lv2_parameter parameter,
                       double number, const char *path);
void wfx_lv2_write_midi(wfx_lv2_atoms *atoms, uint32_t frame, const uint8_t message[static 3]);
void wfx_lv2_write_position(wfx_lv2_atoms *atoms, const wfx_transport *transport);

#endif

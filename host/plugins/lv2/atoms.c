#include "host/plugins/lv2/atoms.h"

#include <lv2/midi/midi.h>
#include <lv2/patch/patch.h>
#include <lv2/time/time.h>
#include <math.h>
#include <string.h>

#include "host/plugins/lv2/urids.h"
#include "host/plugins/midi.h"

void wfx_lv2_atoms_init(wfx_lv2_atoms *atoms)
{
    *atoms = (wfx_lv2_atoms){.set = wfx_lv2_urid(LV2_PATCH__Set),
                             .property = wfx_lv2_urid(LV2_PATCH__property),
                             .value = wfx_lv2_urid(LV2_PATCH__value),
                             .midi = wfx_lv2_urid(LV2_MIDI__MidiEvent),
                             .position = wfx_lv2_urid(LV2_TIME__Position),
                             .frame = wfx_lv2_urid(LV2_TIME__frame),
                             .speed = wfx_lv2_urid(LV2_TIME__speed),
                             .bar = wfx_lv2_urid(LV2_TIME__bar),
                             .bar_beat = wfx_lv2_urid(LV2_TIME__barBeat),
                             .beat_unit = wfx_lv2_urid(LV2_TIME__beatUnit),
                             .beats_per_bar = wfx_lv2_urid(LV2_TIME__beatsPerBar),
                             .tempo = wfx_lv2_urid(LV2_TIME__beatsPerMinute)};
    lv2_atom_forge_init(&atoms->forge, &wfx_lv2_map);
}

static void write_value(LV2_Atom_Forge *forge, LV2_URID type, double number, const char *path)
{
    if (type == forge->Path)
        lv2_atom_forge_path(forge, path, (uint32_t)strlen(path));
    else if (type == forge->Float)
        lv2_atom_forge_float(forge, (float)number);
    else if (type == forge->Double)
        lv2_atom_forge_double(forge, number);
    else if (type == forge->Int)
        lv2_atom_forge_int(forge, (int32_t)lrint(number));
    else if (type == forge->Long)
        lv2_atom_forge_long(forge, llrint(number));
    else
        lv2_atom_forge_bool(forge, number != 0);
}

static void write_property(LV2_Atom_Forge *forge, LV2_URID key, LV2_URID type, double number)
{
    lv2_atom_forge_key(forge, key);
    write_value(forge, type, number, "");
}

void wfx_lv2_write_set(wfx_lv2_atoms *atoms, uint32_t frame, wfx_lv2_parameter parameter,
                       double number, const char *path)
{
    LV2_Atom_Forge *forge = &atoms->forge;
    LV2_Atom_Forge_Frame object;
    lv2_atom_forge_frame_time(forge, frame);
    lv2_atom_forge_object(forge, &object, 0, atoms->set);
    lv2_atom_forge_key(forge, atoms->property);
    lv2_atom_forge_urid(forge, parameter.property);
    lv2_atom_forge_key(forge, atoms->value);
    write_value(forge, parameter.type, number, path ? path : "");
    lv2_atom_forge_pop(forge, &object);
}

void wfx_lv2_write_midi(wfx_lv2_atoms *atoms, uint32_t frame, const uint8_t message[static 3])
{
    lv2_atom_forge_frame_time(&atoms->forge, frame);
    lv2_atom_forge_atom(&atoms->forge, wfx_midi_bytes(message), atoms->midi);
    lv2_atom_forge_write(&atoms->forge, message, wfx_midi_bytes(message));
}

/* The types are those that Ardour and jalv send, which plugins count on. */
void wfx_lv2_write_position(wfx_lv2_atoms *atoms, const wfx_transport *transport)
{
    LV2_Atom_Forge *forge = &atoms->forge;
    const double bar = floor(transport->beats / WFX_BEATS_PER_BAR);
    LV2_Atom_Forge_Frame object;
    lv2_atom_forge_frame_time(forge, 0);
    lv2_atom_forge_object(forge, &object, 0, atoms->position);
    write_property(forge, atoms->frame, forge->Long, (double)transport->frame);
    write_property(forge, atoms->speed, forge->Float, transport->rolling);
    write_property(forge, atoms->bar, forge->Long, bar);
    write_property(forge, atoms->bar_beat, forge->Float,
                   transport->beats - bar * WFX_BEATS_PER_BAR);
    write_property(forge, atoms->beat_unit, forge->Int, WFX_BEAT_UNIT);
    write_property(forge, atoms->beats_per_bar, forge->Float, WFX_BEATS_PER_BAR);
    write_property(forge, atoms->tempo, forge->Float, transport->tempo_bpm);
    lv2_atom_forge_pop(forge, &object);
}

/* The parts of a MIDI channel message, for formats that do not take it as bytes. */
#ifndef WFX_PLUGINS_MIDI_H
#define WFX_PLUGINS_MIDI_H

#include <stdint.h>

enum {
    WFX_MIDI_NOTE_OFF = 0x80,
    WFX_MIDI_NOTE_ON = 0x90,

    WFX_MIDI_CONTROLLER = 0xb0,
    WFX_MIDI_PROGRAM = 0xc0,
    WFX_MIDI_CHANNEL_PRESSURE = 0xd0,
    WFX_MIDI_PITCH_BEND = 0xe0,
};

/* A note-on with a velocity of 0 counts as a note-off. */
static inline int wfx_midi_kind(const uint8_t message[static 3])
{
    const int kind = message[0] & 0xf0;
    return kind == WFX_MIDI_NOTE_ON && message[2] == 0 ? WFX_MIDI_NOTE_OFF : kind;
}

static inline int16_t wfx_midi_channel(const uint8_t message[static 3])
{
    return (int16_t)(message[0] & 0x0f);
}

static inline uint32_t wfx_midi_bytes(const uint8_t message[static 3])
{
    const int kind = wfx_midi_kind(message);
    return kind == WFX_MIDI_PROGRAM || kind == WFX_MIDI_CHANNEL_PRESSURE ? 2 : 3;
}

/* A data byte, from 0 to 1. */
static inline double wfx_midi_fraction(uint8_t data)
{
    return data / 127.0;
}

#endif

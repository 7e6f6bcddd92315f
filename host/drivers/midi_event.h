/* MIDI as it reaches the audio thread. */
#ifndef WFX_DRIVERS_MIDI_EVENT_H
#define WFX_DRIVERS_MIDI_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The upper half of a message's first byte; the lower is its channel. */
enum {
    WFX_MIDI_NOTE_OFF = 0x80,
    WFX_MIDI_NOTE_ON = 0x90,
    WFX_MIDI_CONTROLLER = 0xb0,
    WFX_MIDI_PROGRAM = 0xc0,
    WFX_MIDI_PRESSURE = 0xd0,
    WFX_MIDI_BEND = 0xe0,
    WFX_MIDI_SYSTEM = 0xf0,
};

/* In one callback; any more are dropped. A cable carries so many in a second. */
enum { WFX_MAX_MIDI_EVENTS = 1024 };

typedef struct wfx_midi_event {
    uint32_t frame;     /* within the callback */
    uint8_t message[3]; /* a channel message, padded with zeros */
} wfx_midi_event;

/* The events of one callback, in the order of their frames. */
typedef struct wfx_midi_block {
    const wfx_midi_event *events;
    size_t count;
    uint32_t frames, rate_hz;
} wfx_midi_block;

typedef void wfx_midi_handler(void *context, wfx_midi_block block); /* [audio-thread] */

static inline size_t wfx_midi_length(uint8_t status)
{
    const unsigned kind = status & 0xf0;
    return kind == WFX_MIDI_PROGRAM || kind == WFX_MIDI_PRESSURE ? 2 : 3;
}

/* False unless the bytes begin with a whole channel message. */
static inline bool wfx_midi_event_read(const uint8_t *bytes, size_t size, uint32_t frame,
                                       wfx_midi_event *out)
{
    if (size == 0 || *bytes < WFX_MIDI_NOTE_OFF || *bytes >= WFX_MIDI_SYSTEM ||
        size < wfx_midi_length(*bytes))
        return false;
    *out =
        (wfx_midi_event){frame, {bytes[0], bytes[1], wfx_midi_length(*bytes) > 2 ? bytes[2] : 0}};
    return (out->message[1] | out->message[2]) < 0x80;
}

#endif

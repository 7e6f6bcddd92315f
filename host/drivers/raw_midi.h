/* MIDI with no sound server: a thread reads the bytes of a device or a FIFO, and opens it again
 * whenever it has been away. [main-thread, unless it says otherwise] */
#ifndef WFX_DRIVERS_RAW_MIDI_H
#define WFX_DRIVERS_RAW_MIDI_H

#include "host/drivers/midi_event.h"
#include "host/graph/phrase.h"

typedef struct wfx_raw_midi wfx_raw_midi;

/* Whether a name can only be meant for a device: it is a path, or such as hw:1,0. */
bool wfx_raw_midi_is_named(const char *name);

/* The name is one of those, or part of the name of an ALSA MIDI device, and is borrowed. The device
 * need not be there yet. Release it with wfx_raw_midi_close(). On failure *out is NULL.
 * Errors: WFX_ERR_FILE if it is there and cannot be used, WFX_ERR_MEMORY. */
wfx_status wfx_raw_midi_open(const char *name, wfx_raw_midi **out, wfx_error *err);

bool wfx_raw_midi_is_connected(const wfx_raw_midi *midi);

/* The names of the ALSA MIDI devices, for a message. */
wfx_phrase wfx_raw_midi_sources(void);

/* Takes what has arrived since the last call, all at frame 0, and counts it. [audio-thread] */
size_t wfx_raw_midi_read(wfx_raw_midi *midi, wfx_midi_event out[static WFX_MAX_MIDI_EVENTS]);

/* Accepts NULL. [processing stopped] */
void wfx_raw_midi_close(wfx_raw_midi *midi);

#endif

/* The main thread's half of MIDI. The audio thread moves the keys that glide and switches the
 * setlist. This half prepares its routes, and makes all other changes. [main-thread, unless it says
 * otherwise] */
#ifndef WFX_CONTROL_MIDI_H
#define WFX_CONTROL_MIDI_H

#include "host/control/editor.h"
#include "host/drivers/midi_event.h"

typedef struct wfx_midi wfx_midi;

/* Borrows the editor, which has these options. Release it with wfx_midi_destroy(). On failure *out
 * is NULL. Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_midi_create(wfx_editor *editor, const wfx_editor_options *options, wfx_midi **out,
                           wfx_error *err);

/* A wfx_midi_handler whose context is a wfx_midi. Call it before each block. [audio-thread] */
void wfx_midi_receive(void *midi, wfx_midi_block block);

/* Readable when wfx_midi_serve() has something to do. */
int wfx_midi_fd(const wfx_midi *midi);
void wfx_midi_serve(wfx_midi *midi);

/* Gives the audio thread any map that has changed. */
void wfx_midi_follow_maps(wfx_midi *midi);

/* Accepts NULL. [processing stopped] */
void wfx_midi_destroy(wfx_midi *midi);

#endif

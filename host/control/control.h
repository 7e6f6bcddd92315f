/* Changing a live chain from outside: an editor, and the sources that need no terminal or page.
 * Those are its presets' files, OSC and MIDI. [main-thread] */
#ifndef WFX_CONTROL_CONTROL_H
#define WFX_CONTROL_CONTROL_H

#include "host/control/editor.h"
#include "host/control/midi.h"

typedef struct wfx_control wfx_control;

/* Binds the port for OSC, and starts watching. `address` is PORT (on loopback) or HOST:PORT, or
 * NULL for none. Release it with wfx_control_close(). On failure *out is NULL. Errors:
 * WFX_ERR_ARGUMENT, WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_control_open(const wfx_editor_options *options, const char *address,
                            wfx_control **out, wfx_error *err);

wfx_editor *wfx_control_editor(const wfx_control *control);
wfx_midi *wfx_control_midi(const wfx_control *control);

/* Readable when wfx_control_serve() has something to do. */
int wfx_control_fd(const wfx_control *control);

/* Applies what has arrived, without waiting for more. Call it also after any other use of the
 * editor, before the main thread waits. */
void wfx_control_serve(wfx_control *control);

/* Accepts NULL. [processing stopped] */
void wfx_control_close(wfx_control *control);

#endif

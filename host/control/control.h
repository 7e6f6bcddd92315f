/* Changing a live chain from outside: saving its preset, and OSC. All on the main thread. */
#ifndef WFX_CONTROL_CONTROL_H
#define WFX_CONTROL_CONTROL_H

#include "host/base/listener.h"
#include "host/card/sides.h"
#include "host/graph/spec.h"

typedef struct wfx_control wfx_control;

typedef struct wfx_control_side {
    wfx_spec_source source;  /* what the chain was made from; must outlive the control */
    const char *preset_path; /* the file to watch, or NULL; copied */
} wfx_control_side;

typedef struct wfx_control_options {
    wfx_control_side sides[2];
    size_t side_count;     /* 1 or 2 */
    const char *address;   /* for OSC: PORT (on loopback) or HOST:PORT; NULL for none */
    wfx_listener listener; /* hears of every change, and of why one failed */
} wfx_control_options;

/* Binds the port and starts watching. Release it with wfx_control_close(). On failure *out is NULL.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_control_open(const wfx_control_options *options, wfx_control **out, wfx_error *err);

/* Readable when wfx_control_serve() has something to do. */
int wfx_control_fd(const wfx_control *control);

/* Applies what has arrived, without waiting for more. A change that fails keeps the old sound. */
void wfx_control_serve(wfx_control *control, wfx_sides *sides);

/* The preset that OSC last gave a side, as it was sent, or NULL. Until the next serving. */
const char *wfx_control_loaded(const wfx_control *control, size_t side);

/* Accepts NULL. */
void wfx_control_close(wfx_control *control);

#endif

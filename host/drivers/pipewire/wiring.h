/* Keeps a client's two streams joined to the right cards, as those come and go. [server's lock] */
#ifndef WFX_DRIVERS_PIPEWIRE_WIRING_H
#define WFX_DRIVERS_PIPEWIRE_WIRING_H

#include <spa/param/audio/raw.h>

#include "host/drivers/pipewire/server.h"

/* A link that we have asked for. Start it zeroed. */
typedef struct wfx_pw_wire {
    struct pw_proxy *link; /* or NULL */
    uint32_t from, to;     /* ports */
} wfx_pw_wire;

/* Either port is NULL for no link. */
void wfx_pw_wire_set(const wfx_pw_server *server, wfx_pw_wire *wire, const wfx_pw_port *from,
                     const wfx_pw_port *to, bool passive);

/* Start it zeroed, but for the first two. */
typedef struct wfx_pw_wiring {
    wfx_pw_server *server;
    const wfx_driver_options *options;

    wfx_pw_wire wires[WFX_DIRECTION_COUNT][SPA_AUDIO_MAX_CHANNELS], monitor_wire;

    char last_default[WFX_PW_NAME_BYTES]; /* that was not the sink itself */
    char target[32];                      /* that the session manager was last given */
} wfx_pw_wiring;

/* Call it after every change of the graph. `nodes` are the streams'. They and the keep-alive node
 * are NULL until they exist, and that is NULL too while the sink may rest. */
void wfx_pw_wiring_update(wfx_pw_wiring *wiring, wfx_pw_node *const nodes[WFX_DIRECTION_COUNT],
                          const wfx_pw_node *keep_alive);

void wfx_pw_wiring_release(wfx_pw_wiring *wiring);

#endif

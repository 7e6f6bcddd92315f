/* Keeps a client's two streams linked to the right cards, as those are plugged in and out.
 * [server's lock] */
#ifndef WFX_DRIVERS_PIPEWIRE_LINKER_H
#define WFX_DRIVERS_PIPEWIRE_LINKER_H

#include <spa/param/audio/raw.h>

#include "host/drivers/pipewire/server.h"

/* A link that we have asked for. Start it zeroed. */
typedef struct wfx_pw_own_link {
    struct pw_proxy *proxy; /* or NULL */
    uint32_t from, to;      /* ports */
} wfx_pw_own_link;

/* Either port is NULL for no link. */
void wfx_pw_own_link_set(const wfx_pw_server *server, wfx_pw_own_link *link,
                         const wfx_pw_port *from, const wfx_pw_port *to, bool passive);

/* Set the first two members and zero the rest. */
typedef struct wfx_pw_linker {
    wfx_pw_server *server;
    const wfx_driver_options *options;

    wfx_pw_own_link links[WFX_DIRECTION_COUNT][SPA_AUDIO_MAX_CHANNELS], monitor_link;

    char last_default[WFX_PW_NAME_BYTES]; /* that was not the sink itself */
    char target[32];                      /* that the session manager was last given */
} wfx_pw_linker;

/* Call it after every change of the graph. `nodes` are the streams'. They and the keep-alive node
 * are NULL until they exist, and that is NULL too while the sink may rest. */
void wfx_pw_linker_update(wfx_pw_linker *linker, wfx_pw_node *const nodes[WFX_DIRECTION_COUNT],
                          const wfx_pw_node *keep_alive);

void wfx_pw_linker_release(wfx_pw_linker *linker);

#endif

/* A node that listens to a sink's monitor, and so keeps the graph running while it is linked. The
 * sink's own output is passive, so the graph would stop with the last program that plays, and cut
 * off the chain's tail. The node lives in the server, where it wakes no thread. [server's lock] */
#ifndef WFX_DRIVERS_PIPEWIRE_KEEP_ALIVE_H
#define WFX_DRIVERS_PIPEWIRE_KEEP_ALIVE_H

#include "host/drivers/pipewire/server.h"

/* Start it zeroed. */
typedef struct wfx_pw_keep_alive {
    struct pw_proxy *node;
} wfx_pw_keep_alive;

bool wfx_pw_keep_alive_open(wfx_pw_keep_alive *self, const wfx_pw_server *server, const char *name);

/* NULL until the server has it. */
wfx_pw_node *wfx_pw_keep_alive_node(const wfx_pw_keep_alive *self, const wfx_pw_server *server);

void wfx_pw_keep_alive_close(wfx_pw_keep_alive *self);

#endif

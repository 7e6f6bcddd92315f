/* What each OSC address does. */
#ifndef WFX_CONTROL_ROUTER_H
#define WFX_CONTROL_ROUTER_H

#include "host/control/editor.h"
#include "host/control/osc.h"

typedef struct wfx_router {
    wfx_editor *editor;
    int socket; /* for answers */
} wfx_router;

/* The handler of a wfx_osc_inbox whose context is a router. The editor's listener hears the result.
 */
void wfx_router_handle(void *context, const wfx_osc_message *message);

#endif

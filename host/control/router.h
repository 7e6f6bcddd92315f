/* What each OSC address does. */
#ifndef WFX_CONTROL_ROUTER_H
#define WFX_CONTROL_ROUTER_H

#include "host/card/sides.h"
#include "host/control/log_throttle.h"
#include "host/control/osc.h"
#include "host/control/target.h"

typedef struct wfx_router {
    wfx_target sides[2];
    size_t side_count;
    wfx_log_throttle throttle;

    wfx_sides *playing; /* while serving */
} wfx_router;

/* The handler of a wfx_osc_inbox whose context is a router. Results go to the throttle. */
void wfx_router_handle(void *context, const wfx_osc_message *message);

#endif

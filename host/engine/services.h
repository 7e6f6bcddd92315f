/* The wfx_host that effects are given. */
#ifndef WFX_ENGINE_SERVICES_H
#define WFX_ENGINE_SERVICES_H

#include <warpfx/plugin.h>

#include "host/base/listener.h"
#include "host/base/pool.h"

typedef struct wfx_services {
    wfx_host host; /* first, so that its functions can find the rest */
    wfx_pool *pool;
    wfx_listener listener;
    const char *speaker; /* the id under which an effect's notes are told */
} wfx_services;

/* `threads` is 0 for one per core. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_services_start(wfx_services *services, unsigned threads, wfx_listener listener,
                              wfx_error *err);

/* Ends the pool. From then on a parallel loop runs on its caller alone, as live work needs, and its
 * tasks are the slices between which a worker can turn to something more urgent. Accepts services
 * that are zeroed, or that failed to start. */
void wfx_services_stop(wfx_services *services);

#endif

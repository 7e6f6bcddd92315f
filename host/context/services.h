/* The wfx_host that effects are given. */
#ifndef WFX_CONTEXT_SERVICES_H
#define WFX_CONTEXT_SERVICES_H

#include "host/base/listener.h"
#include "host/context/context.h"

typedef struct wfx_services {
    wfx_host host; /* first, so that its functions can find the rest */
    wfx_context *context;
    wfx_listener listener;
    const char *effect_id; /* the id under which an effect's notes are told */
} wfx_services;

/* Borrows the context. `threads` is 0 for one per core. */
wfx_services wfx_services_of(wfx_context *context, unsigned threads, wfx_listener listener);

#endif

/* A wfx_chain, as chain.c and chain_plan.c share it. */
#ifndef WFX_ENGINE_CHAIN_STATE_H
#define WFX_ENGINE_CHAIN_STATE_H

#include "host/engine/chain.h"
#include "host/engine/nodes/node.h"
#include "host/engine/rack.h"

struct wfx_chain {
    wfx_services services;
    wfx_rack rack;
    wfx_runtime runtime;
    bool live;
    bool borrows; /* its rack and devices */
    int priority;
    wfx_node *root;
    wfx_plan plan;
};

/* Does nothing unless the back end is a GPU's, and is not yet open. */
wfx_status wfx_chain_open_device(wfx_chain *chain, wfx_backend backend, unsigned index,
                                 wfx_error *err);

/* Fills `plan` and `root`, and opens the devices that they need. Errors: as wfx_chain_create(). */
wfx_status wfx_chain_make_plan(wfx_chain *chain, const wfx_chain_options *options, wfx_error *err);

#endif

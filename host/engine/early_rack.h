/* A live chain's effects, opened before its callbacks are known, since a sound card cannot be
 * opened without the count of outputs. The first chain takes them over, so that files are read
 * once.
 *
 * A plugin is told the callback's length as it opens. A rack with one is therefore only tried, in
 * silence, and left empty for the chain to open its own. [main-thread] */
#ifndef WFX_ENGINE_EARLY_RACK_H
#define WFX_ENGINE_EARLY_RACK_H

#include "host/engine/rack.h"

/* The effects point into it, so it must stay where it is and outlive the chain. */
typedef struct wfx_early_rack {
    wfx_graph_spec *spec;
    wfx_services services;
    wfx_rack rack;
    uint32_t outputs;
    wfx_layout layout; /* of those */
} wfx_early_rack;

/* It copies the spec. Release it with wfx_early_rack_close(), even after a failure.
 * Errors: those of wfx_rack_open(). */
wfx_status wfx_early_rack_open(const wfx_graph_spec *spec, wfx_stream input, wfx_layout layout,
                               unsigned threads, wfx_listener listener, wfx_early_rack *out,
                               wfx_error *err);

/* Accepts one that is zeroed. */
void wfx_early_rack_close(wfx_early_rack *early);

#endif

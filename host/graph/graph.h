/* A chain that is open for a stream: every file read, every bus found and every channel count
 * known, but no back end chosen yet. [control-thread] */
#ifndef WFX_GRAPH_GRAPH_H
#define WFX_GRAPH_GRAPH_H

#include "host/graph/instance.h"

/* What a signal is like at one point of the chain. */
typedef struct wfx_signal_format {
    uint32_t channels;
    wfx_layout layout; /* all zero if nothing names it */
} wfx_signal_format;

typedef struct wfx_named_bus {
    const char *name;
    wfx_signal_format format;
} wfx_named_bus;

/* What all the graphs of one processor have in common. It outlives them. */
typedef struct wfx_graph_options {
    uint32_t rate_hz;
    const wfx_named_bus *inputs; /* the first is the chain's, `in` */
    size_t input_count;
    char *const *outputs; /* the names of the buses that come out too */
    size_t output_count;
    uint32_t callback_frames; /* 0 offline */
    wfx_backend backend;
    bool takes_edits;
    double tempo_bpm; /* of graphs that are opened from now on */
} wfx_graph_options;

typedef struct wfx_graph {
    const wfx_graph_options *options;
    wfx_graph_spec *spec;
    wfx_instance *instances; /* by index; the first starts the chain */
    size_t count;
    size_t member_room;   /* how many more instances the members of effects may take */
    wfx_named_bus *buses; /* the inputs, and then those of `tap` */
    size_t bus_count;
    size_t output_buses[WFX_MAX_BUS_OUTPUTS];
    wfx_signal_format output;

    /* Set by handover.h. A GPU visit (upload, effects, download) is reused only from a graph with
     * the same serial number. */
    uint64_t visit_serial;
    bool renews_filters;
    /* how many top-level instances are kept before and after the change */
    size_t kept_before, kept_after;
} wfx_graph;

/* It takes over the spec, even on failure, when *out is NULL. An effect of `previous`, which may be
 * NULL, is kept if the spec has one of that id that differs only in keys that glide. But an effect
 * whose files have changed is reopened, if `reread_id` is its id or NULL. Release the graph with
 * wfx_graph_destroy(). Errors: those of the effects, WFX_ERR_ARGUMENT and WFX_ERR_CONTENT. */
wfx_status wfx_graph_open(wfx_graph_spec *spec, const wfx_graph_options *options,
                          const wfx_services *services, const wfx_graph *previous,
                          const char *reread_id, wfx_graph **out, wfx_error *err);

/* A serial number that no graph has used yet. [any thread] */
uint64_t wfx_graph_new_serial(void);

/* NULL if it has no such id. */
wfx_instance *wfx_graph_find(const wfx_graph *graph, const char *id);

/* Accepts NULL. */
void wfx_graph_destroy(wfx_graph *graph);

#endif

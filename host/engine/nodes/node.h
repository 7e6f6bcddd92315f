/* A plan is a tree of nodes, each of which turns one bus into another. Making a node takes nothing
 * but its own few bytes, so plans can be made, priced and thrown away; starting it takes the rest.
 */
#ifndef WFX_ENGINE_NODE_H
#define WFX_ENGINE_NODE_H

#include "host/engine/runtime.h"
#include "host/graph/spec.h"

/* Where a node runs, and how it is called. */
typedef struct wfx_site {
    wfx_backend backend;
    uint32_t quantum_frames; /* every call is a multiple of this */
    uint32_t max_frames;
} wfx_site;

typedef struct wfx_cost {
    uint64_t host_bytes, device_bytes;
    uint64_t largest_buffer_bytes; /* on the device */
    /* Per frame. */
    double cpu_seconds;    /* on one core */
    double worker_seconds; /* the share of that which is deferred */
    double spare_seconds;  /* what the CPU would need to take over from a lost GPU */
    double gpu_flops;
    double gpu_bytes;      /* read and written in its memory */
    double gpu_calls;      /* of effects */
    double plugin_calls;   /* those of them whose cost may not be known */
    double gpu_trips;      /* there and back */
    double transfer_bytes; /* up and down together */
} wfx_cost;

typedef struct wfx_node wfx_node;

typedef struct wfx_node_class {
    /* May be NULL. Runs once the node's buses exist and its children have started. */
    wfx_status (*start)(wfx_node *node, wfx_error *err);
    wfx_status (*process)(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err);
    /* May be NULL. Runs whether or not the node started. */
    void (*stop)(wfx_node *node);
    /* Forgets all input, but for its children's. NULL if it keeps none, or is only used live. */
    wfx_status (*reset)(wfx_node *node, wfx_error *err);
    /* May be NULL. Takes up the edit if it is this node's own, and can glide. [main-thread] */
    bool (*glide)(wfx_node *node, const wfx_edit *edit);
} wfx_node_class;

enum { WFX_NODE_BUSES = 6 };

/* Each class's struct begins with this one. */
struct wfx_node {
    const wfx_node_class *class;
    wfx_site site;
    uint32_t inputs, outputs;
    uint64_t latency_frames;
    wfx_cost cost; /* without the children's */
    wfx_node *child, *next;

    wfx_bus buses[WFX_NODE_BUSES]; /* silent at the start */
    bool pins_buses;               /* those on the host are pinned, with no gap between channels */
    wfx_pinned pinned[WFX_NODE_BUSES];
    wfx_runtime *runtime;
    const wfx_host *host;
    wfx_device *device; /* the node's own or its child's, if either is on a GPU */
};

wfx_domain wfx_domain_of(wfx_backend backend);

/* A zeroed node of `bytes` that owns `child` and starts out with its channels and latency. Without
 * memory it destroys the child and returns NULL. */
void *wfx_node_create(size_t bytes, const wfx_node_class *class, wfx_site site, wfx_node *child);

/* Has buses[index] allocated at the start. */
void wfx_node_reserve(wfx_node *node, size_t index, wfx_domain domain, uint32_t channels,
                      size_t frames);

/* Of the node and all below it. */
wfx_cost wfx_node_total_cost(const wfx_node *node);

/* The runtime outlives the node. Errors: WFX_ERR_MEMORY, WFX_ERR_DEVICE. */
wfx_status wfx_node_start(wfx_node *node, wfx_runtime *runtime, wfx_error *err);

/* Offline: has the node and all below it forget their input. Errors: those of wfx_node_start(). */
wfx_status wfx_node_reset(wfx_node *node, wfx_error *err);

/* Makes buses[index] silent again, if it was reserved. Errors: WFX_ERR_DEVICE. */
wfx_status wfx_node_silence(wfx_node *node, size_t index, wfx_error *err);

/* Offers an edit to the node and all below it; false if none can glide to it. [main-thread] */
bool wfx_node_glide(wfx_node *node, const wfx_edit *edit);

static inline wfx_status wfx_node_process(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames,
                                          wfx_error *err)
{
    return node->class->process(node, in, out, frames, err);
}

/* Destroys the node, all below it and all after it. Accepts NULL. */
void wfx_node_destroy(wfx_node *node);

#endif

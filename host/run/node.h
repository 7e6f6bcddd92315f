/* A node turns one or two buses into another, and keeps the state that this takes. A new node holds
 * no buffers until it is started, so a plan is cheap to make, estimate and discard. Schedules share
 * nodes, which count their users. */
#ifndef WFX_RUN_NODE_H
#define WFX_RUN_NODE_H

#include "host/run/events.h"
#include "host/run/runtime.h"

/* Where a node runs, and how it is called. */
typedef struct wfx_site {
    wfx_backend backend;
    uint32_t rate_hz;
    uint32_t quantum_frames; /* every call is a multiple of this */
    uint32_t max_frames;
} wfx_site;

typedef struct wfx_cost {
    uint64_t host_bytes, device_bytes;
    uint64_t largest_buffer_bytes; /* on the device */
    unsigned gpu_visits;
    /* Per frame of the stream. */
    double cpu_seconds;    /* on one core */
    double worker_seconds; /* the share of that which is deferred */
    double gpu_flops;
    double gpu_bytes;      /* read and written in its memory */
    double gpu_calls;      /* of effects */
    double gpu_trips;      /* there and back */
    double transfer_bytes; /* up and down together */
} wfx_cost;

/* The clock counts the frames that the processor has been given. */
typedef struct wfx_call {
    wfx_bus in, side, out; /* `out` overlaps neither of the others */
    uint32_t frames;
    int64_t clock;      /* at the first frame */
    int64_t latency;    /* of `in`: it holds frame clock - latency of the processor's input */
    int64_t onset;      /* the clock before which `in` is silent, and an effect does not run */
    bool warming;       /* the sound is only to load kernels and touch memory */
    wfx_device *device; /* whose queue takes the launches, on a GPU */
    wfx_error *err;
} wfx_call;

typedef struct wfx_node wfx_node;

/* All but process() may be NULL. Only work on a GPU or in a sandbox can fail. Live, the node around
 * that work conceals the failure. */
typedef struct wfx_node_class {
    /* Runs once the node's buses exist and its children have started. */
    wfx_status (*start)(wfx_node *node, wfx_error *err);
    wfx_status (*process)(wfx_node *node, const wfx_call *call);
    /* Runs whether or not the node started, and before its children are released. */
    void (*stop)(wfx_node *node);
    /* Forgets all input, its children's too. Of the call it takes only the device and err. */
    wfx_status (*reset)(wfx_node *node, const wfx_call *call);
    /* Takes an event, between two calls. */
    void (*glide)(wfx_node *node, const wfx_event *event);
    /* The set() of a plugin that takes no events. [control-thread] */
    bool (*set)(wfx_node *node, size_t param, double number);
    /* Whether it would only copy `in`, for as long as no event comes. */
    bool (*passes)(const wfx_node *node);
    /* For a delay. `out` has no channels while nobody listens, and it is not called for input that
     * nobody will hear. */
    bool may_go_unheard;
} wfx_node_class;

enum { WFX_NODE_BUSES = 6 };

/* Each class's struct begins with this one. */
struct wfx_node {
    const wfx_node_class *class;
    wfx_site site;
    uint32_t inputs, side_inputs, outputs;
    uint64_t latency_frames;
    wfx_cost cost; /* with the children's */
    wfx_node *child, *next;
    wfx_event_queue events;  /* its own */
    uint32_t event_window;   /* frames whose events it takes ahead of them: whole quanta, or 0 */
    wfx_event_queue *queues; /* its own or its children's, or NULL */

    wfx_bus buses[WFX_NODE_BUSES]; /* silent at the start */
    wfx_backend pins_for; /* the GPU for which its host buses are pinned, with no gaps; or 0 */
    wfx_pinned pinned[WFX_NODE_BUSES];
    wfx_runtime *runtime; /* NULL until it starts */

    /* It checked the output of its latest call as it wrote it, so nobody need read that again. */
    bool is_finite;

    bool reduces;                /* it measures its gain reduction */
    atomic_bool broken;          /* it cannot restart by itself, and is to be replaced */
    _Atomic int64_t sound_clock; /* once it is retired: the end of its latest sound */

    _Atomic float peak, reduction_db; /* see meters.h */

    /* The control thread's own. */
    size_t users;
    uint64_t tail_frames; /* how long it may sound after its input, latency aside */
    bool saturates;       /* as in wfx_shape */
    uint64_t gap_frames;  /* so much silence ends its tail early */
};

/* A zeroed node of `bytes` with one user. It owns `child`, and starts out with its channels,
 * latency and cost. Without memory it releases the child and returns NULL. */
void *wfx_node_create(size_t bytes, const wfx_node_class *class, wfx_site site, wfx_node *child);

void wfx_cost_add(wfx_cost *total, wfx_cost more);

/* Adds to a cost the memory of a bus, which is returned unallocated. */
wfx_bus wfx_cost_add_bus(wfx_cost *total, wfx_domain domain, uint32_t channels, size_t frames);

/* Has buses[index] allocated at the start. */
void wfx_node_reserve(wfx_node *node, size_t index, wfx_domain domain, uint32_t channels,
                      size_t frames);

/* The control thread's handle on the GPU that the node runs on or visits; or NULL. */
wfx_device *wfx_node_device(const wfx_node *node);

/* For a node that is starting, or stopping. Errors: WFX_ERR_MEMORY, WFX_ERR_DEVICE. */
wfx_status wfx_node_allocate_bus(const wfx_node *node, wfx_bus *bus, wfx_error *err);
void wfx_node_release_bus(const wfx_node *node, wfx_bus bus);

/* Does nothing a second time. The runtime outlives the node.
 * Errors: WFX_ERR_MEMORY, WFX_ERR_DEVICE, and those of the effects. */
wfx_status wfx_node_start(wfx_node *node, wfx_runtime *runtime, wfx_error *err);

/* The same call, less its first frames. */
static inline wfx_call wfx_call_skip(wfx_call call, uint32_t frames)
{
    call.in = wfx_bus_skip(call.in, frames);
    call.side = wfx_bus_skip(call.side, frames);
    call.out = wfx_bus_skip(call.out, frames);
    call.frames -= frames;
    call.clock += frames;
    return call;
}

/* Cuts the call at the frame of each event, or at the next quantum. With an event window, it cuts
 * only between windows. */
wfx_status wfx_node_process(wfx_node *node, const wfx_call *call);

/* Whether it would only copy `in`, up to that frame of the processor's input. */
bool wfx_node_passes(const wfx_node *node, int64_t until);

wfx_status wfx_node_reset(wfx_node *node, const wfx_call *call);

/* False unless all the parts of its effect have taken the number. [control-thread] */
bool wfx_node_set(wfx_node *node, size_t param, double number);

/* For a node that an edit keeps: the old sound may still ring, so lengths only grow.
 * [control-thread] */
void wfx_node_lengthen_tail(wfx_node *node, uint64_t tail_frames, uint64_t gap_frames);

/* Makes buses[index] silent again, if it was reserved. */
wfx_status wfx_node_clear_bus(wfx_node *node, size_t index, const wfx_call *call);

/* The last user's call destroys the node, all below it and all after it. Accepts NULL. */
void wfx_node_release(wfx_node *node);

#endif

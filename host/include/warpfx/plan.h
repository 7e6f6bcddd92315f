/* What the planner decided: where each effect runs, and what the whole takes. A wfx_plan only ever
 * grows at its end, and the rest never changes. */
#ifndef WARPFX_PLAN_H
#define WARPFX_PLAN_H

#include <warpfx/bus.h>
#include <warpfx/layout.h>

typedef enum wfx_backend {
    WFX_BACKEND_AUTO,
    WFX_BACKEND_CUDA,
    WFX_BACKEND_OPENCL,
    WFX_BACKEND_CPU,
    WFX_BACKEND_REFERENCE,
    WFX_BACKEND_COUNT,
} wfx_backend;

enum { WFX_MAX_TIERS = 8, WFX_MAX_BUS_OUTPUTS = 16 };

/* Live: an effect's parts of one block size. */
typedef struct wfx_tier {
    uint32_t block_frames; /* 1 for work that is done frame by frame */
    uint32_t partitions;
    wfx_backend backend;
    bool deferred;   /* to a worker; if not, it runs in the callback */
    uint32_t slices; /* how many parts share it out */
} wfx_tier;

/* Where one effect or group runs. */
typedef struct wfx_placement {
    const char *id, *effect;
    unsigned depth; /* in groups */
    bool bypassed;  /* then it is left out, and nothing below is set */
    wfx_backend backend;
    uint32_t inputs, outputs;
    uint32_t latency_frames; /* that it adds; a GPU's visit counts for its first effect */
    uint32_t partitions;     /* 0 if it has none */
    uint32_t partition_frames;
    wfx_tier tiers[WFX_MAX_TIERS]; /* live, in place of the two above */
    size_t tier_count;
    const struct wfx_entry *entry; /* the library's own */
} wfx_placement;

/* A bus that comes out beside the chain's output. */
typedef struct wfx_bus_output {
    uint32_t first_channel, channels;
    wfx_layout layout;
} wfx_bus_output;

typedef struct wfx_plan {
    wfx_backend backend; /* of effects that name none; never auto */
    char reason[512];    /* why auto chose it; empty if the user did */
    char device[256];    /* the name of the GPU in use; empty if none is */
    unsigned threads;
    wfx_domain domain; /* of the buses that wfx_processor_process_bus() takes */
    bool alters;       /* false if no effect is at work, so that the output is the input */
    bool is_crossover; /* its outputs may feed unprotected speaker drivers */
    uint32_t outputs;  /* the chain's own; 1 may stand for several that are alike */
    wfx_layout layout; /* of those; all zero if nothing names it */
    uint32_t all_inputs, all_outputs; /* of a call, with the buses */
    wfx_bus_output bus_outputs[WFX_MAX_BUS_OUTPUTS];
    uint32_t block_frames;   /* the length of call that it is built for */
    uint32_t quantum_frames; /* with the option steady, every call is a multiple of this */
    uint64_t latency_frames;

    /* The length of the last unknown_tail_frames of the tail is uncertain: there, the sound has
     * ended once it has been silent for gap_frames. With tail_is_cap, a plugin may sound for even
     * longer. */
    uint64_t tail_frames, unknown_tail_frames, gap_frames;
    bool tail_is_cap;

    uint64_t host_bytes, device_bytes;
    uint64_t largest_buffer_bytes;     /* on the device */
    unsigned gpu_visits;               /* the stages that go to a GPU and back */
    double callback_load, worker_load; /* live: estimates, in cores */
    wfx_placement *placements;         /* in the chain's order */
    size_t placement_count;
    size_t first_filter; /* a crossover's filters begin here; the count if it has none */
} wfx_plan;

#endif

/* The effect ABI. An effect is opened once for a stream, describes the stage that it would be in
 * each domain, and is started in the one that the planner picks. */
#ifndef WARPFX_EFFECT_H
#define WARPFX_EFFECT_H

#include <warpfx/gpu.h>
#include <warpfx/host.h>
#include <warpfx/param.h>

typedef struct wfx_stream {
    uint32_t rate_hz;
    uint32_t channels;
} wfx_stream;

typedef struct wfx_effect wfx_effect;

/* What an effect is opened with. `values` is borrowed for the call. */
typedef struct wfx_opening {
    const wfx_effect *effect;
    const wfx_host *host;
    const wfx_value *values; /* one valid value per parameter */
    wfx_stream input;
    uint32_t callback_frames; /* live, the longest callback; 0 offline */
} wfx_opening;

/* What an open effect does to a stream, on every path alike. */
typedef struct wfx_shape {
    uint32_t outputs;
    uint32_t latency_frames; /* unwanted delay, which the host compensates */
    uint64_t tail_frames;    /* how long it sounds after the input ends, latency aside */
    uint64_t held_bytes;     /* of host memory, for as long as it is open */
    bool tail_is_cap;        /* the real tail is unknown, and ends where the sound does */
} wfx_shape;

typedef struct wfx_request {
    uint32_t block_frames; /* the size of call that the user asked for, or 0 for the fastest */
    bool exact;            /* block_frames is a part's own, and must be the stage's */
    uint64_t job_frames;   /* the whole job with its tail, or 0 if unknown */
} wfx_request;

/* One way to run an effect, and its price. */
typedef struct wfx_stage {
    uint32_t block_frames; /* a power of two; every call is a whole number of blocks */
    uint32_t batch_frames; /* calls shorter than this waste time; 0 if none does */
    uint32_t partitions;   /* of block_frames each, for the user's eyes; 0 if it has none */
    double flops_per_frame;
    double streamed_bytes_per_frame; /* read once and not again soon, so that no cache helps */
    /* Memory in the stage's own domain: fixed_bytes + bytes_per_frame * the longest call. */
    uint64_t fixed_bytes;
    uint64_t bytes_per_frame;
} wfx_stage;

typedef struct wfx_setup {
    const wfx_host *host;
    wfx_gpu *gpu; /* on the GPU path only */
    wfx_stage stage;
    uint32_t rate_hz;
    uint32_t max_frames; /* the longest call, a whole number of blocks */
} wfx_setup;

/* An effect's code for one domain. `effect` is what open() made, and outlives the state. */
typedef struct wfx_path {
    /* Pure and quick. `stage` arrives as one-frame blocks that cost nothing; NULL leaves it so. */
    void (*plan)(const void *effect, const wfx_request *request, wfx_stage *stage);

    /* Allocates all that process() needs, starting from silence. The host calls stop() on a
     * non-NULL *state even after a failure. [set-up] */
    wfx_status (*start)(const void *effect, const wfx_setup *setup, void **state, wfx_error *err);

    /* Overwrites `frames` frames of `out`, which never overlaps `in`. It does not allocate. The
     * GPU path only queues launches, and is the only one that can fail. */
    wfx_status (*process)(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err);

    void (*stop)(void *state);

    /* Forgets all input, quickly and without allocating. Every path that can be deferred needs it:
     * those of deferred parts, and the CPU and GPU paths of an effect with a GPU path and no
     * split().
     */
    wfx_status (*reset)(void *state, wfx_error *err);

    /* Aims a parameter that glides at a new number. If it cannot, it returns false, and the host
     * opens the effect anew. [main-thread, while process() may be running] */
    bool (*set)(void *state, size_t param, double number);
} wfx_path;

typedef struct wfx_split_request {
    uint32_t callback_frames; /* the longest */
    wfx_domain worker_domain; /* where deferred parts will run */
    unsigned workers;         /* how many of them can run at once */

    /* Latency that the host will add, so that even the first part can be deferred in blocks of
     * first_block_frames, a power of two from 64 to 4096; or 0 for neither. */
    uint32_t bought_frames, first_block_frames;
} wfx_split_request;

/* Live, an effect is the sum of its parts, each late by its own slack. A part of one-frame blocks
 * comes first, has no slack, and covers every channel. */
typedef struct wfx_part {
    void *effect; /* for its paths; the host will free() it */
    const wfx_path *paths[WFX_DOMAIN_COUNT];
    uint32_t first_input, inputs;
    uint32_t first_output, outputs;
    uint32_t block_frames;
    uint32_t slack_frames; /* free slack; the host adds what it bought */
    bool deferred;         /* to a worker; if not, it runs in the callback */
} wfx_part;

struct wfx_effect {
    const char *name;
    const char *summary;
    const wfx_param *params;
    size_t param_count;

    /* Defaults for the host's wet and dry keys, as a user would type them; NULL for 0dB and off. */
    const char *wet, *dry;

    /* `shape` arrives as that of a wire. The host calls close() on a non-NULL *effect even after a
     * failure. [set-up] */
    wfx_status (*open)(const wfx_opening *opening, void **effect, wfx_shape *shape, wfx_error *err);
    void (*close)(void *effect);

    /* May be NULL. Work that open() put off until the back end was known, done once before any
     * path or part starts. `gpu` is NULL outside WFX_DOMAIN_GPU. [set-up] */
    wfx_status (*prepare)(void *effect, const wfx_host *host, wfx_domain domain, wfx_gpu *gpu,
                          wfx_error *err);

    /* The GPU path may be NULL; the effect then runs on the CPU. */
    const wfx_path *paths[WFX_DOMAIN_COUNT];

    /* Cuts the effect up for live use; pure. The host will free() *parts, and the first *count
     * parts' effects, even after a failure. If NULL, the effect is one part with no slack.
     * Errors: WFX_ERR_MEMORY. */
    wfx_status (*split)(const void *effect, const wfx_split_request *request, wfx_part **parts,
                        size_t *count, wfx_error *err);
};

#endif

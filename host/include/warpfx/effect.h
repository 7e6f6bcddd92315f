/* An effect as the engine sees it: what plugin.h promises, and what only built-in effects may use.
 * This header is not installed, and is free to change. */
#ifndef WARPFX_EFFECT_H
#define WARPFX_EFFECT_H

#include <warpfx/plugin.h>

/* How a filter with no header is stored: as its name suggests, as one number to a line, or as raw
 * little-endian samples. */
typedef enum wfx_taps_format {
    WFX_TAPS_AUTO,
    WFX_TAPS_TEXT,
    WFX_TAPS_PCM16,
    WFX_TAPS_PCM24,
    WFX_TAPS_PCM32,
    WFX_TAPS_FLOAT,
    WFX_TAPS_DOUBLE,
} wfx_taps_format;

/* What a built-in effect's wfx_host is the start of. */
typedef struct wfx_inner_host {
    wfx_host host;

    /* read_clip(), which also reads one channel from a file that is not named as a sound file. Its
     * rate_hz is 0 if the file states none. *layout is what the file says of its channels.
     * [set-up] */
    wfx_status (*read_taps)(const wfx_host *host, const char *path, wfx_taps_format format,
                            wfx_clip *out, wfx_layout *layout, wfx_error *err);
} wfx_inner_host;

typedef struct wfx_split_request {
    uint32_t callback_frames; /* the longest */
    wfx_domain worker_domain; /* where deferred parts will run */
    unsigned workers;         /* how many of them can run at once */

    /* Latency that the host will add, so that even the first part can be deferred in blocks of
     * first_block_frames, a power of two from 64 to 4096; or 0 for neither. */
    uint32_t bought_frames, first_block_frames;
} wfx_split_request;

/* The most that a GPU path asks of one allocate(), as OpenCL limits that; pure. Where there is no
 * such function, all the path's memory may be one buffer. */
typedef uint64_t wfx_largest_buffer(const void *effect, const wfx_stage *stage,
                                    uint32_t max_frames);

/* Live, an effect is the sum of its parts, each late by its own slack. A part of one-frame blocks
 * comes first, has no slack, and covers every channel. */
typedef struct wfx_part {
    void *effect; /* for its paths; the host will free() it */
    const wfx_path *paths[WFX_DOMAIN_COUNT];
    wfx_largest_buffer *largest_buffer;
    uint32_t first_input, inputs;
    uint32_t first_output, outputs;
    uint32_t block_frames;
    uint32_t slack_frames; /* free slack; the host adds what it bought */
    bool deferred;         /* to a worker; if not, it runs in the callback */
} wfx_part;

/* A short job with a known answer, which a driver must get right before it is given a program. */
typedef struct wfx_self_test {
    const wfx_gpu_program *program;
    double limit_db;

    /* Runs every kernel of the program. *residual_db is the worst difference from float64, or NaN.
     * Errors: WFX_ERR_MEMORY, WFX_ERR_DEVICE. [set-up] */
    wfx_status (*run)(const wfx_host *host, wfx_gpu *gpu, double *residual_db, wfx_error *err);
} wfx_self_test;

enum { WFX_MAX_SELF_TESTS = 2 };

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
    wfx_largest_buffer *largest_buffer;
    const wfx_gpu_program *program; /* one of a plugin's, to tell which GPUs can run it; or NULL */
    const wfx_self_test *self_tests[WFX_MAX_SELF_TESTS]; /* of a built-in effect's programs */

    /* May be NULL. Whether its latency is no longer what open() said.
     * [main-thread, while process() may be running] */
    bool (*latency_moved)(const void *effect);

    /* Cuts the effect up for live use; pure. The host will free() *parts, and the first *count
     * parts' effects, even after a failure. If NULL, the effect is one part with no slack.
     * Errors: WFX_ERR_MEMORY. */
    wfx_status (*split)(const void *effect, const wfx_split_request *request, wfx_part **parts,
                        size_t *count, wfx_error *err);
};

#endif

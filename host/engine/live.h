/* A chain that plays in real time and can be changed while it does.
 *
 * Two threads use it: the audio thread calls wfx_live_process(), and the main thread all the rest.
 * A change of chain fades the input over from the old chain to the new, whose tail rings on. */
#ifndef WFX_ENGINE_LIVE_H
#define WFX_ENGINE_LIVE_H

#include "host/engine/chain.h"

typedef struct wfx_live wfx_live;

typedef struct wfx_live_options {
    wfx_stream input;
    wfx_layout layout; /* all zero if nothing names it */
    wfx_timing timing;
    uint32_t fade_frames; /* of a change of chain, a bypass, the start and the end; at least 1 */
    /* The input begins here, as a file does, so nothing fades in.
     * Sound that is already going would reach the chain as a click. */
    bool starts_with_input;
    /* The output goes to a program, not a sound card: nothing fades in, and nothing is clamped. */
    bool transparent;
    wfx_backend backend;
    unsigned gpu_index;
    unsigned threads; /* 0 for one per core */
    wfx_listener listener;
    struct wfx_rack *opened; /* for the first chain, as in wfx_chain_options; may be NULL */
} wfx_live_options;

typedef struct wfx_live_status {
    uint64_t frames;
    uint64_t late_blocks; /* callbacks that a stage was late for */
    uint64_t misses;      /* runs of such callbacks */
    uint64_t not_finite;  /* samples in or out that were replaced by 0 */
    uint64_t clipped;     /* output samples that were clamped to full scale */
    uint64_t backlog;     /* stages that workers have yet to bring up to date */
    unsigned ringing;     /* earlier chains that still sound */
    bool silent;          /* wfx_live_fade_out() has run its course */
} wfx_live_status;

/* Plans, starts and warms up the chain, whose input then fades in. It takes over the spec, even
 * on failure. Release it with wfx_live_destroy(). On failure *out is NULL.
 * Errors: those of wfx_chain_create(); WFX_ERR_CONTENT if the chain cannot fit. [main-thread] */
wfx_status wfx_live_create(wfx_graph_spec *spec, const wfx_live_options *options, wfx_live **out,
                           wfx_error *err);

/* Of the newest chain, until the next change. Its latency_frames never changes. [main-thread] */
const wfx_plan *wfx_live_plan(const wfx_live *live);

/* The output's channels: those of the first chain. A later chain has as many, or just one, which
 * feeds them all. [any thread] */
uint32_t wfx_live_outputs(const wfx_live *live);

/* How long the output goes on after the input, latency included, and how much of that is only a
 * cap. [main-thread] */
uint64_t wfx_live_tail_frames(const wfx_live *live, uint64_t *unknown_frames);

/* Overwrites `out`, clamped to full scale unless transparent. Both buses are float32, and do not
 * overlap. A callback of any length is taken, but one that the timing did not foresee may be late.
 * It never allocates, locks, waits (unless `sync`), logs or calls a driver. [audio-thread] */
void wfx_live_process(wfx_live *live, wfx_bus in, wfx_bus out, uint32_t frames);

/* Changes to another chain, at the same latency. It takes over the spec, even on failure, after
 * which the old chain plays on. Errors: as wfx_live_create(); WFX_ERR_CONTENT if it would give the
 * outputs of a crossover full-range sound. [main-thread] */
wfx_status wfx_live_load(wfx_live *live, wfx_graph_spec *spec, wfx_error *err);

/* Applies ID.KEY=VALUE. Levels glide to the new value; any other key changes the chain.
 * Errors: WFX_ERR_ARGUMENT, and as wfx_live_load(). [main-thread] */
wfx_status wfx_live_set(wfx_live *live, const char *assignment, wfx_error *err);

/* Fades between the chain and the dry sound, which is as late, and must first arrive. A crossover
 * (see crossover.h) cannot be bypassed, and a change to one ends the bypass.
 * Errors: WFX_ERR_CONTENT. [main-thread] */
wfx_status wfx_live_bypass(wfx_live *live, bool bypass, wfx_error *err);

/* [main-thread] */
bool wfx_live_is_bypassed(const wfx_live *live);

/* Fades the output to silence, for good. [main-thread] */
void wfx_live_fade_out(wfx_live *live);

/* Call it several times a second. It frees chains that have rung out, tells the listener of a lost
 * device or a faulty plugin, and plans again if callbacks have outgrown the timing.
 * [main-thread] */
wfx_live_status wfx_live_poll(wfx_live *live);

/* Accepts NULL. [main-thread, processing stopped] */
void wfx_live_destroy(wfx_live *live);

#endif

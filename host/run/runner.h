/* The audio thread's side of a processor, and the swap by which the control thread gives it a new
 * program. Live, nothing here allocates, locks, logs or calls a driver, and it waits
 * only with `sync`, or until a deadline for a sandboxed plugin. */
#ifndef WFX_RUN_RUNNER_H
#define WFX_RUN_RUNNER_H

#include "host/run/concealer.h"
#include "host/run/parameters.h"

/* How long a crossover's output is wrong after a worker has caught up, or has restarted from
 * silence. A high-pass filter that lacks some taps passes bass, which can destroy a tweeter. */
typedef struct wfx_recovery {
    bool mutes; /* it is a crossover that leaves part of a filter to a worker */
    uint64_t late_frames, restart_frames;
} wfx_recovery;

/* All that an edit replaces. */
typedef struct wfx_program wfx_program;
struct wfx_program {
    wfx_schedule *schedule;
    wfx_parameters parameters;
    double tempo_bpm;
    wfx_recovery recovery;
    bool alters;              /* as in wfx_plan */
    bool lacks_gpu;           /* the work of a lost one is left undone */
    bool restarts_automation; /* as it takes over */
    uint32_t fade_frames;     /* of its cross-fades, which the next program's wait for */
    wfx_program *next;        /* in the control thread's list of old ones */
};

typedef struct wfx_runner {
    wfx_runtime runtime;
    uint32_t piece_frames; /* the longest call of a schedule */

    _Atomic(wfx_program *) posted;  /* until one thread or the other takes it */
    _Atomic(wfx_program *) running; /* the audio thread uses no other */
    _Atomic int64_t swap_clock;     /* of the program that it took last */

    /* Written by the audio thread. */
    _Atomic int64_t clock;
    _Atomic uint64_t late_blocks, misses, not_finite;
    _Atomic uint32_t longest_callback;
    atomic_bool uneven;   /* a callback's length has not divided piece_frames */
    atomic_bool was_late; /* in the latest call */

    /* The audio thread's own. */
    int64_t fades_end;
    _Atomic int64_t automation_origin; /* the control thread may read it */
    wfx_beat_clock beat_clock;
    wfx_bus clean, unmuted;
    wfx_concealer mute;
    uint64_t late_frames, mute_frames; /* of the present miss so far, and still to be muted */
} wfx_runner;

/* Live: takes the runner's own memory. Errors: WFX_ERR_MEMORY. [control-thread] */
wfx_status wfx_runner_start(wfx_runner *runner, uint32_t inputs, uint32_t outputs, wfx_error *err);
void wfx_runner_stop(wfx_runner *runner);

/* Takes the program that has been posted, if one has, and returns the one that runs.
 * [audio-thread] */
wfx_program *wfx_runner_swap(wfx_runner *runner);

/* Errors, offline: WFX_ERR_DEVICE, and WFX_ERR_CONTENT for a sandboxed plugin. [audio-thread] */
wfx_status wfx_runner_process(wfx_runner *runner, wfx_bus in, wfx_bus out, size_t frames,
                              wfx_error *err);

/* Sets such samples to 0, and counts them. [audio-thread] */
void wfx_runner_silence_non_finite(wfx_runner *runner, wfx_bus bus, size_t frames);

/* Back to the start of the clock, with no program. [processing stopped] */
void wfx_runner_rewind(wfx_runner *runner);

/* Whether no worker needs a program that no longer runs. [control-thread] */
bool wfx_program_is_idle(const wfx_program *program);

/* Accepts NULL. [control-thread] */
void wfx_program_destroy(wfx_program *program);

#endif

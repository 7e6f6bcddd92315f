/* The threads behind the deferred stages of one back end. They always take the block that is due
 * soonest, and the audio thread reaches them through atomics and a semaphore alone. */
#ifndef WFX_ENGINE_CREW_H
#define WFX_ENGINE_CREW_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include <warpfx/status.h>

#define WFX_NOT_DUE UINT64_MAX

typedef struct wfx_crew wfx_crew;

/* A stage as the crew sees it. One worker at a time has it, from begin() to finish(). */
typedef struct wfx_duty wfx_duty;
struct wfx_duty {
    /* The frame by which its next block is needed, or WFX_NOT_DUE. [any worker] */
    uint64_t (*due_frame)(const wfx_duty *duty);

    /* Returns true if the block is now on a device, and needs finish(). Meanwhile the worker begins
     * another duty, so that the device has its next block queued. */
    bool (*begin)(wfx_duty *duty);
    void (*finish)(wfx_duty *duty);

    /* The crew's own. */
    atomic_bool taken;
    wfx_duty *next;
};

/* Release it with wfx_crew_destroy(). On failure *out is NULL. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_crew_create(unsigned workers, wfx_crew **out, wfx_error *err);

/* [before wfx_crew_start()] */
void wfx_crew_assign(wfx_crew *crew, wfx_duty *duty);

/* Starts the threads, if there is any duty, at a SCHED_FIFO priority unless that is 0 or not
 * allowed. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_crew_start(wfx_crew *crew, int priority, wfx_error *err);

/* Says that a duty has become due. [audio-thread] */
void wfx_crew_call(wfx_crew *crew);

/* How many duties are due or in hand. [any thread] */
uint64_t wfx_crew_backlog(const wfx_crew *crew);

/* Between the slices of a long block: a worker does here whatever has come up that is due sooner.
 * On any other thread it does nothing. */
void wfx_crew_yield(void);

/* Waits for the blocks in hand. Accepts NULL. */
void wfx_crew_destroy(wfx_crew *crew);

#endif

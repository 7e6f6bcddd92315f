/* The clock that a live chain must keep up with. */
#ifndef WFX_ENGINE_TIMING_H
#define WFX_ENGINE_TIMING_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define WFX_NO_BUDGET UINT32_MAX

typedef struct wfx_timing {
    uint32_t callback_frames; /* the longest callback */
    bool steady;              /* every callback has exactly that many frames */
    uint32_t budget_frames;   /* the most latency to add, or WFX_NO_BUDGET for the least possible */
    bool sync;                /* the callback waits for late stages */
    bool overload;            /* run even a chain that is expected not to keep up */
    int priority;             /* SCHED_FIFO for the workers, if it is allowed; 0 for none */
} wfx_timing;

/* Rounded down, since a budget is a limit, but not by the error of a decimal fraction. */
static inline uint32_t wfx_budget_frames(double seconds, uint32_t rate_hz)
{
    return (uint32_t)fmin(seconds * rate_hz + 1e-6, WFX_NO_BUDGET);
}

#endif

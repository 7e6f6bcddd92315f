/* Adds steps to a schedule in terms of the signals that they take and make, and delays or converts
 * those to match. Once memory has run out, every call does nothing. */
#ifndef WFX_PLAN_SIGNALS_H
#define WFX_PLAN_SIGNALS_H

#include "host/run/mix.h"
#include "host/run/schedule.h"

/* The output of a step. */
typedef struct wfx_signal {
    size_t step;
    uint32_t channels; /* 0 for no signal */
    wfx_backend backend;
    int64_t latency;
    int64_t own_latency; /* the share of that which is the effects' own */
} wfx_signal;

typedef struct wfx_steps {
    wfx_schedule *schedule;
    bool *failed;

    /* Of the steps that are added next. Each has a `purpose` too, which tells it from the others of
     * its instance. */
    const wfx_instance *instance;
    uint64_t serial;
} wfx_steps;

/* The schedule's site, on another back end of the host if it is there. */
wfx_site wfx_steps_site(const wfx_steps *steps, wfx_backend backend);

/* Takes over the node, which may be NULL. Its inputs are equally late, and on its back end. */
wfx_signal wfx_add_step(const wfx_steps *steps, wfx_role role, const char *purpose, wfx_node *node,
                        wfx_signal in, wfx_signal side);

/* The signal on a back end, and at least so late. */
wfx_signal wfx_signal_as(const wfx_steps *steps, const char *purpose, wfx_signal signal,
                         wfx_backend backend, int64_t latency);

/* Adds a mix of two signals, of which the earlier is delayed. Their counts of channels go into the
 * request. The caller fills in *rows, unless that is NULL for lack of memory. */
wfx_signal wfx_add_mix(const wfx_steps *steps, wfx_role role, const char *purpose,
                       wfx_backend backend, wfx_mix_request request, wfx_signal in, wfx_signal side,
                       mix_row **rows);

#endif

/* The level and the gain reduction of each effect. The running thread holds the greatest in the
 * node, and the control thread takes it from there. */
#ifndef WFX_RUN_METERS_H
#define WFX_RUN_METERS_H

#include "host/run/schedule.h"

static inline bool wfx_meters_are_on(const wfx_node *node)
{
    return atomic_load_explicit(&node->runtime->meters, memory_order_relaxed);
}

/* A reading that is taken meanwhile may be held once more, which no eye can see. [audio-thread] */
static inline void wfx_meter_hold(_Atomic float *held, float value)
{
    if (value > atomic_load_explicit(held, memory_order_relaxed))
        atomic_store_explicit(held, value, memory_order_relaxed);
}

/* Measures a step that has run, if it gives an effect's output on the host. [audio-thread] */
void wfx_meter_step(const wfx_step *step, uint32_t frames);

/* Fills in the meters of the newest schedule's instances, by their indices, and starts them anew.
 * [control-thread] */
void wfx_meters_take(const wfx_schedule *schedule, wfx_effect_meter *meters, size_t count);

#endif

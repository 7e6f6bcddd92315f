/* The level and the gain reduction of each effect. The running thread holds the greatest in the
 * node, and the control thread takes it from there. */
#ifndef WFX_RUN_METERS_H
#define WFX_RUN_METERS_H

#include "host/run/node.h"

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

/* Holds the peak of a float32 bus that the node has made. [audio-thread] */
void wfx_meter_output(wfx_node *node, wfx_bus out, uint32_t frames);

/* Of the effect within a guard, a resampler or a stage; NaN if it measures none. It starts anew.
 * [control-thread] */
float wfx_meter_take_reduction_db(wfx_node *node);

#endif

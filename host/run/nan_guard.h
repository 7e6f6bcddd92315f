/* Keeps samples that are not finite from spreading, and restarts the effect that makes them. It
 * also notes whether a plugin makes any sound. */
#ifndef WFX_RUN_NAN_GUARD_H
#define WFX_RUN_NAN_GUARD_H

#include "host/graph/instance.h"
#include "host/run/node.h"
#include "kernels/cpu/mix.h"

/* Around an effect on the host, or a visit to a GPU that ends in it. */
wfx_node *wfx_nan_guard_node(const wfx_instance *instance, wfx_node *child);

/* Warns of what a guard has seen, and returns how many samples it has silenced since the last call.
 * It waits `max_silent_frames` for a plugin's first sound, which is 0 once the input has ended. The
 * instance is NULL for a retired node. Any other node has nothing to report. [control-thread] */
uint64_t wfx_nan_guard_report(wfx_node *node, wfx_instance *instance, uint64_t max_silent_frames);

/* For a bus in host memory. Returns how many samples it has set to 0. [audio-thread] */
uint64_t wfx_bus_silence_non_finite(wfx_bus bus, size_t frames);

/* Of float32 samples. */
bool wfx_bus_is_finite(const wfx_mix_kernels *kernels, wfx_bus bus, size_t frames);

#endif

/* How long a graph sounds after its input has ended. [control-thread] */
#ifndef WFX_GRAPH_TAIL_LENGTH_H
#define WFX_GRAPH_TAIL_LENGTH_H

#include "host/graph/graph.h"

/* A plugin's tail is over once it has been silent for so long. A shorter gap may lie between
 * echoes. */
enum { WFX_TAIL_GAP_SECONDS = 10 };

/* In frames of the stream. Reverbs in a row die away together, so the sound ends somewhere between
 * the longest of their decays and the sum of them. */
typedef struct wfx_tail_length {
    uint64_t exact_frames; /* such as an IR's length, or a pre-delay */
    uint64_t longest_decay_frames, decay_frames;
    uint64_t cap_frames; /* of plugins that state no tail */
} wfx_tail_length;

/* Of the instance's effect alone. */
wfx_tail_length wfx_instance_tail(const wfx_instance *instance);

static inline uint64_t wfx_tail_total(wfx_tail_length tail)
{
    return tail.exact_frames + tail.decay_frames + tail.cap_frames;
}

/* How long the output must be silent before the tail counts as ended. */
uint64_t wfx_tail_gap(wfx_tail_length tail, uint32_t rate_hz);

/* Sets the plan's tail, for the output and the buses that come out. */
void wfx_graph_describe_tail(const wfx_graph *graph, wfx_plan *plan);

#endif

/* The engine's own arithmetic on buses, alike in float64, float32 and on a GPU. */
#ifndef WFX_RUN_MIXER_H
#define WFX_RUN_MIXER_H

#include <warpfx/plugin.h>

#include "host/run/node.h"
#include "kernels/gpu/mix_layout.h"

/* A bus at a gain that moves in a straight line over `length` frames, and reaches `end` at frame
 * `last` of the call. Before and after that it is level. */
typedef struct wfx_term {
    wfx_bus bus;
    double end, step;
    int64_t last, length;
} wfx_term;

#define WFX_NO_TERM ((wfx_term){.end = 0})

static inline wfx_term wfx_whole_term(wfx_bus bus)
{
    return (wfx_term){bus, .end = 1};
}

/* A row for each output channel, and their copy if the node is on a GPU. */
typedef struct wfx_mix_rows {
    const mix_row *rows;
    wfx_gpu_buffer *on_gpu;
} wfx_mix_rows;

/* out = a + b, for a node and its call. With no rows, the channels pair up in order. A term at a
 * gain of 0 is not read. `out` may be b's very bus, and otherwise overlaps neither. */
wfx_status wfx_mix(const wfx_node *node, const wfx_call *call, const wfx_mix_rows *rows,
                   wfx_bus out, wfx_term a, wfx_term b, uint32_t frames);

/* Between buses in host memory, of either precision, that do not overlap. */
void wfx_bus_copy(const wfx_host *host, wfx_bus to, wfx_bus from, size_t frames);

/* The same for the first channel, on this thread. */
void wfx_channel_copy(wfx_bus to, wfx_bus from, size_t frames);

/* That of kernels/gpu/mix.cl, which the engine may use around any effect. */
extern const wfx_self_test wfx_mix_self_test;

#endif

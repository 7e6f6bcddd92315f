/* The engine's own arithmetic on buses, alike in float64, float32 and on a GPU. */
#ifndef WFX_ENGINE_MIXER_H
#define WFX_ENGINE_MIXER_H

#include "host/engine/nodes/node.h"

enum { WFX_NO_CHANNEL = -1 };

/* One output channel: a channel of bus a and one of bus b, each at its gain. */
typedef struct wfx_mix_row {
    int32_t a_channel, b_channel; /* or WFX_NO_CHANNEL */
    double a_gain, b_gain;
} wfx_mix_row;

typedef struct wfx_mixer {
    const wfx_node *node;
    uint32_t channels;
    wfx_mix_row *rows;
    wfx_gpu_buffer *device_rows;
    wfx_gpu_kernel *kernel;
} wfx_mixer;

typedef wfx_mix_row wfx_row_maker(const wfx_node *node, uint32_t channel);

/* The row that copies a channel of bus a. */
wfx_row_maker wfx_copy_row;

/* For a node that is starting. Call wfx_mixer_stop() even after a failure. */
wfx_status wfx_mixer_start(wfx_mixer *mixer, const wfx_node *node, uint32_t channels,
                           wfx_row_maker *make_row, wfx_error *err);

/* `out` overlaps neither source. */
wfx_status wfx_mixer_run(const wfx_mixer *mixer, wfx_bus out, wfx_bus a, wfx_bus b, size_t frames,
                         wfx_error *err);

/* Accepts a zeroed mixer. */
void wfx_mixer_stop(wfx_mixer *mixer);

/* Between buses in host memory, of either precision, that do not overlap. */
void wfx_bus_copy(const wfx_host *host, wfx_bus to, wfx_bus from, size_t frames);

#endif

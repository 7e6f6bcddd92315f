/* A model on the CPU: its weights as the kernels take them, and instances that each run one signal.
 */
#ifndef WFX_EFFECTS_AMP_NETWORK_CPU_H
#define WFX_EFFECTS_AMP_NETWORK_CPU_H

#include <warpfx/host.h>

#include "effects/amp/model.h"
#include "kernels/cpu/neural.h"

/* Cuts one allocation into pieces, each on a cache line. With no memory it only counts. */
typedef struct wfx_arena {
    char *memory;
    size_t bytes;
} wfx_arena;

static inline void *wfx_arena_take(wfx_arena *arena, size_t bytes)
{
    void *piece = arena->memory ? arena->memory + arena->bytes : NULL;
    arena->bytes += (bytes + 63) / 64 * 64;
    return piece;
}

typedef struct wfx_cpu_network {
    const wfx_amp_model *model;
    const wfx_neural_kernels *kernels;
    void *weights; /* what pack() gave */
} wfx_cpu_network;

/* pack() and instance() take zeroed memory from the arena, and give NULL if it has none. */
typedef struct wfx_cpu_architecture {
    void *(*pack)(const wfx_cpu_network *network, wfx_arena *arena);
    void *(*instance)(const wfx_cpu_network *network, wfx_arena *arena);

    /* Sets the state that endless silence would leave. Returns the output in that state. */
    float (*rest)(const wfx_cpu_network *network, void *instance);

    /* In place, for up to WFX_NEURAL_FRAMES. `samples` is that long. */
    void (*run)(const wfx_cpu_network *network, void *instance, float *samples, size_t frames);
} wfx_cpu_architecture;

extern const wfx_cpu_architecture wfx_wavenet_cpu, wfx_lstm_cpu;

#endif

/* The effect ABI. An effect is opened once for a stream, describes the stage that it would be in
 * each domain, and is started in the one that the planner picks.
 *
 * A plugin that was built against these headers loads in every later warpfx. To that end:
 *
 * - No member or enumerator is ever moved, removed or given a new meaning. Each addition raises
 *   WFX_ABI_VERSION, and a host refuses a plugin of a higher version than its own.
 * - What the host lends by pointer grows at its end: wfx_opening, wfx_shape, wfx_request,
 *   wfx_setup, wfx_host and wfx_gpu. Set a shape's members one by one, as it arrives filled.
 * - What a plugin declares grows at its end too, and zero in a new member keeps the old behaviour:
 *   wfx_descriptor, wfx_param, wfx_path and the entry. The entry gives their sizes, by which the
 *   host copies them and steps through `params`. It lays out `values` by the plugin's wfx_value.
 * - The rest is embedded, passed by value or read in place, and so never changes: wfx_stream,
 *   wfx_layout, wfx_stage, wfx_bus, wfx_clip, wfx_error, wfx_gpu_arg, wfx_gpu_launch,
 *   wfx_gpu_program, wfx_cuda_code, wfx_c_kernel and wfx_c_build. What they cannot say will be a
 *   new member of one that grows, or a new structure that begins with a tag, as wfx_cuda_code
 *   does. */
#ifndef WARPFX_PLUGIN_H
#define WARPFX_PLUGIN_H

#include <warpfx/gpu.h>
#include <warpfx/host.h>
#include <warpfx/layout.h>
#include <warpfx/param.h>

#define WFX_ABI_VERSION 2

typedef struct wfx_stream {
    uint32_t rate_hz;
    uint32_t channels;
} wfx_stream;

typedef struct wfx_effect wfx_effect;

/* What an effect is opened with. `values` is borrowed for the call. */
typedef struct wfx_opening {
    const wfx_effect *effect; /* the host's own record of it */
    const wfx_host *host;
    const wfx_value *values; /* one valid value per parameter */
    wfx_stream input;
    uint32_t callback_frames; /* live, the longest callback; 0 offline */
    wfx_layout layout;        /* of the input: its file's, or else the usual one for the count */
    bool layout_is_assumed;   /* nothing names the speakers, so that is the usual one */
} wfx_opening;

/* What an open effect does to a stream, on every path alike. */
typedef struct wfx_shape {
    uint32_t outputs;
    uint32_t latency_frames; /* unwanted delay, which the host compensates */
    uint64_t tail_frames;    /* how long it sounds after the input ends, latency aside */
    uint64_t held_bytes;     /* of host memory, for as long as it is open */
    bool tail_is_cap;        /* the real tail is unknown, and ends where the sound does */
    /* Of the outputs, in memory that lasts until close(); all zero for unnamed ones. With NULL they
     * keep the inputs' speakers if they are as many, and are otherwise unnamed. */
    const wfx_layout *layout;
} wfx_shape;

typedef struct wfx_request {
    uint32_t block_frames; /* the size of call that the user asked for, or 0 for the fastest */
    bool exact;            /* every call will be of block_frames, live */
    uint64_t job_frames;   /* the whole job with its tail, or 0 if unknown */
} wfx_request;

/* One way to run an effect, and its price. */
typedef struct wfx_stage {
    uint32_t block_frames; /* a power of two; every call is a whole number of blocks */
    uint32_t batch_frames; /* calls shorter than this waste time; 0 if none does */
    uint32_t partitions;   /* of block_frames each, for the user's eyes; 0 if it has none */
    double flops_per_frame;
    double streamed_bytes_per_frame; /* read once and not again soon, so that no cache helps */
    /* Memory in the stage's own domain: fixed_bytes + bytes_per_frame * the longest call. */
    uint64_t fixed_bytes;
    uint64_t bytes_per_frame;
} wfx_stage;

typedef struct wfx_setup {
    const wfx_host *host;
    wfx_gpu *gpu; /* on the GPU path only */
    wfx_stage stage;
    uint32_t rate_hz;
    uint32_t max_frames; /* the longest call, a whole number of blocks */
} wfx_setup;

/* An effect's code for one domain. `effect` is what open() made, and outlives the state. */
typedef struct wfx_path {
    /* Pure and quick. `stage` arrives as one-frame blocks that cost nothing; NULL leaves it so. */
    void (*plan)(const void *effect, const wfx_request *request, wfx_stage *stage);

    /* Allocates all that process() needs, starting from silence. The host calls stop() on a
     * non-NULL *state even after a failure. [set-up] */
    wfx_status (*start)(const void *effect, const wfx_setup *setup, void **state, wfx_error *err);

    /* Overwrites `frames` frames of `out`, which never overlaps `in`. It does not allocate. The
     * GPU path only queues launches, and is the only one that can fail. */
    wfx_status (*process)(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err);

    void (*stop)(void *state);

    /* Forgets all input, quickly and without allocating. Every path that can be deferred to a
     * worker needs it, which in a plugin with a GPU path is that and the CPU's. */
    wfx_status (*reset)(void *state, wfx_error *err);

    /* Aims a parameter that glides at a new number. If it cannot, it returns false, and the host
     * opens the effect anew. [main-thread, while process() may be running] */
    bool (*set)(void *state, size_t param, double number);
} wfx_path;

typedef struct wfx_descriptor {
    const char *name; /* a letter, then letters, digits, _ and - */
    const char *summary;
    const wfx_param *params;
    size_t param_count;

    /* Defaults for the host's wet and dry keys, as a user would type them; NULL for 0dB and off. */
    const char *wet, *dry;

    /* `shape` arrives as that of a wire. The host calls close() on a non-NULL *effect even after a
     * failure. [set-up] */
    wfx_status (*open)(const wfx_opening *opening, void **effect, wfx_shape *shape, wfx_error *err);
    void (*close)(void *effect);

    /* The reference is required, and at least one of the others. With no `cpu`, the host runs `gpu`
     * on the CPU too, giving it a wfx_gpu that calls the kernels' C build. */
    const wfx_path *reference, *cpu, *gpu;
} wfx_descriptor;

/* A kernel as the C compiler built it. */
typedef struct wfx_c_kernel {
    const char *name;
    const wfx_gpu_arg_type *arg_types;
    size_t arg_count;
    void (*run_group)(const wfx_gpu_arg *args, uint32_t group_x, uint32_t group_y,
                      uint32_t threads);
} wfx_c_kernel;

typedef struct wfx_c_build {
    const wfx_gpu_program *program;
    const wfx_c_kernel *kernels; /* up to the one with no name */
} wfx_c_build;

typedef struct wfx_plugin_export {
    uint32_t abi_version;
    uint32_t descriptor_bytes, param_bytes, path_bytes, value_bytes;
    const wfx_descriptor *descriptor;
    const wfx_c_build *c_builds; /* NULL, or a list that ends in one with no program */
} wfx_plugin_export;

#ifdef __cplusplus
extern "C" {
#endif

/* The entry: the one symbol that a plugin exports. */
__attribute__((visibility("default"))) extern const wfx_plugin_export wfx_plugin_entry;

/* warpfx_add_plugin() defines it, if the plugin has kernels. */
__attribute__((weak, visibility("hidden"))) extern const wfx_c_build wfx_plugin_c_builds[];

#ifdef __cplusplus
}
#endif

/* Defines the entry, from the name of a wfx_descriptor. Write it once, outside any function. */
#define WFX_EXPORT_PLUGIN(declaration)                                                   \
    const wfx_plugin_export wfx_plugin_entry = {                                         \
        WFX_ABI_VERSION,   sizeof(wfx_descriptor), sizeof(wfx_param),  sizeof(wfx_path), \
        sizeof(wfx_value), &(declaration),         wfx_plugin_c_builds}

#endif

/* The effect ABI. An effect is opened once for a stream, describes the stage that it would be in
 * each domain, and is started in the one that the planner picks.
 *
 * A plugin that was built against these headers loads in every later warpfx. To that end:
 *
 * - No member or enumerator is ever moved, removed or given a new meaning. Each addition raises
 * WFX_ABI_VERSION, and a host refuses a plugin of a higher version than its own. - A structure that
 * the host passes by pointer grows at its end: wfx_opening, wfx_shape, wfx_request,
 * wfx_split_request, wfx_glide_check, wfx_setup, wfx_host and wfx_gpu. Set a shape's members one by
 * one, as it arrives filled. - What a plugin declares grows at its end too, and zero in a new
 * member keeps the old behaviour: wfx_descriptor, wfx_param, wfx_path and the entry. The entry
 * gives their sizes, by which the host copies them and steps through `params`. It lays out `values`
 * by the plugin's wfx_value. - The rest is embedded, passed by value or read in place, and so never
 * changes: wfx_stream, wfx_layout, wfx_stage, wfx_bus, wfx_clip, wfx_error, wfx_gpu_arg,
 * wfx_gpu_launch, wfx_gpu_program, wfx_cuda_code, wfx_part, wfx_self_test, wfx_c_kernel and
 * wfx_c_build. What they cannot say will be a new member of one that grows, or a new structure that
 * begins with a tag, as wfx_cuda_code does. */
#ifndef WARPFX_PLUGIN_H
#define WARPFX_PLUGIN_H

#include <warpfx/gpu.h>
#include <warpfx/host.h>
#include <warpfx/layout.h>
#include <warpfx/param.h>
#include <warpfx/ramp.h>

#define WFX_ABI_VERSION 3

typedef struct wfx_stream {
    uint32_t rate_hz;
    uint32_t channels;
} wfx_stream;

typedef struct wfx_descriptor wfx_descriptor;
typedef struct wfx_member wfx_member;

/* What an effect is opened with. `values` is borrowed for the call. */
typedef struct wfx_opening {
    const wfx_descriptor *effect; /* the host's own copy */
    const wfx_host *host;
    const wfx_value *values; /* one valid value per parameter */
    wfx_stream input;
    uint32_t callback_frames; /* live, the longest callback; 0 offline */
    wfx_layout layout;        /* of the input: its file's, or else the usual one for the count */
    bool layout_is_assumed;   /* nothing names the speakers, so that is the usual one */

    /* Since version 3. */
    bool may_glide; /* if not, glide() is never called, and needs no memory set aside */
    /* The side chain's channels, which follow the input's in the bus that process() takes; 0 if no
     * side chain is connected. */
    uint32_t sidechain_channels;
    double tempo_bpm;   /* in quarter notes; use it only if the paths have set_tempo() */
    bool is_automated;  /* not for plugins: only automation will change it */
    bool holds_latency; /* not for plugins: the host compensates the shape's latency */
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

    /* Since version 3. */
    uint64_t decay_frames; /* the share of the tail that only dies away, as a reverb's does */
    /* The one rate at which it works, or 0 for the stream's. The host resamples around it, and its
     * paths and the frames above are then at this rate. */
    uint32_t rate_hz;
    /* It decides which speaker gets which sound, as a crossover does. A live bypass then leaves it
     * in place, with all that follows it. */
    bool routes;
    bool cpu_only; /* the descriptor's GPU path cannot run it as it was opened */
    /* Less input may give as much output, as in an overdriven amplifier. So when it is replaced,
     * its output is faded rather than its input, and its tail does not ring out. */
    bool saturates;
    /* Not for plugins. If it has members, the host runs those in series in place of its paths, and
     * places each on its own. They last until close(). */
    const wfx_member *members;
    size_t member_count;
    uint64_t least_tail_frames; /* known to come before the tail, where that is a cap */
} wfx_shape;

/* An open effect that is one step of another. It has no parameters, and keeps the stream's rate. */
struct wfx_member {
    const wfx_descriptor *descriptor;
    void *effect;
    wfx_shape shape;
    uint32_t inputs;
    uint32_t *channels; /* that it takes and gives back while the others pass; NULL for all */
};

/* Returns true to end the search. `path` is borrowed for the call. */
typedef bool wfx_path_visitor(void *context, const char *path);

typedef struct wfx_request {
    uint32_t block_frames; /* the size of call that the user asked for, or 0 for the fastest */
    bool exact;            /* every call will be of block_frames, live */
    uint64_t job_frames;   /* the whole job with its tail, or 0 if unknown */
} wfx_request;

/* One way to run an effect, and its cost. */
typedef struct wfx_stage {
    uint32_t block_frames; /* a power of two; every call is a whole number of blocks */
    uint32_t batch_frames; /* calls shorter than this waste time; 0 if none does */
    uint32_t partitions;   /* of block_frames each, only for display; 0 if it has none */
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

    /* Forgets all input, quickly and without allocating; parameters keep their values. Every path
     * that can be deferred to a worker needs it, which in a plugin with a GPU path is that and the
     * CPU's. With it, the host restarts an effect whose output is no longer finite. */
    wfx_status (*reset)(void *state, wfx_error *err);

    /* For a path with no glide(). Starts a glide to a new number, each time that the parameter is
     * set. If it cannot, it returns false, and the host opens the effect anew.
     * [main-thread, while process() may be running] */
    bool (*set)(void *state, size_t param, double number);

    /* Since version 3. Moves a parameter that glides from where it is to a value, over the coming
     * `frames` or at once for 0, and keeps the state. The host cuts its calls of process() at the
     * frame of each change, or at the next block. Only the value's word and number are set. It is
     * within the parameter's range, but may not have passed check_glide(), so clamp it if need be.
     * It is quick, and neither allocates nor calls the GPU. [the thread of process()] */
    void (*glide)(void *state, size_t param, const wfx_value *value, uint32_t frames);

    /* Since version 3, for paths that have glide(), and called as that is. The first takes a new
     * tempo; what depends on it should move over `frames`. The second takes a MIDI channel message
     * for the next frame, padded with zeros. Either all of an effect's paths have one, or none. */
    void (*set_tempo)(void *state, double bpm, uint32_t frames);
    void (*midi)(void *state, const uint8_t message[3]);

    /* The rest is not for plugins. */

    /* Gives the transport's position for the next call of process(), glide(), set_tempo() or
     * midi(). A path that has it gets changes ahead of their frames, and its calls are not split at
     * them. */
    void (*locate)(void *state, int64_t frame, double beats);

    /* Does what a hosted plugin has asked for. Returns whether it has more latency than open()
     * said, or wants a restart. [main-thread, while process() may be running] */
    bool (*serve)(void *state);

    /* As wfx_processor_save_state(). [main-thread, while process() may be running] */
    wfx_status (*save_state)(void *state, const char *path, wfx_error *err);
} wfx_path;

/* The most that a GPU path asks of one allocate(), as OpenCL limits that; pure. Where there is no
 * such function, all the path's memory may be one buffer. */
typedef uint64_t wfx_largest_buffer(const void *effect, const wfx_stage *stage,
                                    uint32_t max_frames);

typedef struct wfx_split_request {
    uint32_t callback_frames; /* the longest */
    wfx_domain worker_domain; /* where deferred parts will run */
    unsigned workers;         /* how many of them can run at once */

    /* The first part can be deferred in blocks of first_block_frames, a power of two from 64 to
     * 4096, if it has first_slack_frames. The host adds bought_frames of latency, which is either
     * that slack or 0. */
    uint32_t first_block_frames, first_slack_frames, bought_frames;

    /* The effect shares one round trip to a GPU with its neighbours, and latency has been added for
     * that. It must be one deferred part, of first_block_frames and with no slack of its own. */
    bool one_part;
} wfx_split_request;

/* Live, an effect is the sum of its parts, each late by its own slack. A part of one-frame blocks
 * comes first, has no slack, and covers every channel. Each part is told of every glide. */
typedef struct wfx_part {
    void *effect; /* for its paths; the host will free() it */
    const wfx_path *cpu, *gpu;
    wfx_largest_buffer *largest_buffer;
    uint32_t first_input, inputs;
    uint32_t first_output, outputs;
    uint32_t block_frames;
    uint32_t slack_frames; /* free slack; the host adds bought_frames */
    bool deferred;         /* to a worker; if not, it runs in the callback */
} wfx_part;

/* A short job with a known answer, which a driver must get right before it is given a program. */
typedef struct wfx_self_test {
    const wfx_gpu_program *program;
    double limit_db;

    /* Runs every kernel of the program. *residual_db is the worst difference from float64, or NaN.
     * Errors: WFX_ERR_MEMORY, WFX_ERR_DEVICE. [set-up] */
    wfx_status (*run)(const wfx_host *host, wfx_gpu *gpu, double *residual_db, wfx_error *err);
} wfx_self_test;

enum { WFX_MAX_SELF_TESTS = 2 };

/* What a change of parameters that glide would mean for an open effect. */
typedef struct wfx_glide_check {
    bool possible;                      /* if not, the host opens the effect anew */
    uint64_t tail_frames, decay_frames; /* as in wfx_shape, after the change */
    uint32_t max_slack_frames;          /* the most free slack that a first part could still have */
} wfx_glide_check;

struct wfx_descriptor {
    const char *name; /* a letter, then letters, digits, _ and - */
    const char *summary;
    const wfx_param *params;
    size_t param_count;

    /* Defaults for the host's wet and dry keys, as a user would type them; NULL for 0dB and off. */
    const char *wet, *dry;

    /* `shape` arrives as that of an effect that changes nothing. The host calls close() on a
     * non-NULL *effect even after a failure. Many states may run from one effect at once, so they
     * only read it. [set-up] */
    wfx_status (*open)(const wfx_opening *opening, void **effect, wfx_shape *shape, wfx_error *err);
    void (*close)(void *effect);

    /* The reference is required, and at least one of the others. With no `gpu` it runs on the CPU.
     * With no `cpu`, the host runs `gpu` on the CPU too, giving it a wfx_gpu that calls the
     * kernels' C build. */
    const wfx_path *reference, *cpu, *gpu;

    /* The rest is since version 3, and may be zero. */

    bool has_sidechain; /* see wfx_opening */

    /* Whether the effect can glide to the opening's values, which differ from those that it was
     * opened with only where a parameter glides, or in the tempo. `check` arrives saying that it
     * can, with the tail unchanged and any slack. Pure, and done within microseconds. Errors: those
     * that open() would give for such values. [main-thread, while process() may be running] */
    wfx_status (*check_glide)(const void *effect, const wfx_opening *opening,
                              wfx_glide_check *check, wfx_error *err);

    /* Set-up that depends on the back end, done once before any path or part starts. `gpu` is NULL
     * outside WFX_DOMAIN_GPU. [set-up] */
    wfx_status (*prepare)(void *effect, const wfx_host *host, wfx_domain domain, wfx_gpu *gpu,
                          wfx_error *err);

    /* Cuts the effect up for live use; pure. If it gives no parts, as with no split() at all, the
     * effect is one part with no slack. The host will free() *parts, and the first *count parts'
     * effects, even after a failure. Errors: WFX_ERR_MEMORY. */
    wfx_status (*split)(const void *effect, const wfx_split_request *request, wfx_part **parts,
                        size_t *count, wfx_error *err);

    /* Whether its latency is no longer what open() said.
     * [main-thread, while process() may be running] */
    bool (*latency_moved)(const void *effect);

    wfx_largest_buffer *largest_buffer;
    const wfx_gpu_program *program; /* one that tells which GPUs can run it */
    const wfx_self_test *self_tests[WFX_MAX_SELF_TESTS];

    /* Its outputs are the input's channels for each band in turn, as `crossover` makes them. Live,
     * it takes no `bypass` or `dry`, and only a chain with the same bands can take its place. */
    bool splits_bands;

    /* For an effect whose files name other files. Visits each of those that exists until one visit
     * returns true, and says whether one did. It may only read and release text through the host.
     * [set-up] */
    bool (*find_file)(const wfx_host *host, const wfx_value *values, wfx_path_visitor *visit,
                      void *context);

    /* Not for plugins. How far a state of the `cpu` path is now turning the sound down, in dB from
     * 0 up, for a meter. [the thread of process(), after that] */
    double (*reduction_db)(const void *state);
};

static inline const wfx_path *wfx_path_in(const wfx_descriptor *effect, wfx_domain domain)
{
    if (domain == WFX_DOMAIN_F64)
        return effect->reference;
    return domain == WFX_DOMAIN_F32 ? effect->cpu : effect->gpu;
}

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

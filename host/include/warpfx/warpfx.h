/* The warpfx library: a chain of effects, at work on your own buffers.
 *
 * Describe the chain in a wfx_config, make a wfx_processor of it, and feed that blocks. Both are
 * opaque, and later versions only add functions, options and enumerators. The library never prints,
 * exits or installs a signal handler, and does not depend on the program's locale.
 *
 * Strings are borrowed for the call. A pointer may not be NULL unless that is said, and a function
 * that returns a status fails with WFX_ERR_ARGUMENT if one is.
 *
 * [control-thread]  Any thread, but one at a time for each object. It may take long.
 * [audio-thread]    Any thread, but one at a time for each processor. For a real-time processor it
 *                   may run during a control-thread call; for an offline one it may not. */
#ifndef WARPFX_WARPFX_H
#define WARPFX_WARPFX_H

#include <stddef.h>
#include <stdint.h>

#include <warpfx/param.h>
#include <warpfx/plan.h>
#include <warpfx/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wfx_config wfx_config;
typedef struct wfx_processor wfx_processor;
typedef struct wfx_context wfx_context;
typedef struct wfx_graph_spec wfx_graph_spec;
typedef struct wfx_asset wfx_asset;

/* "MAJOR.MINOR.PATCH" of the library in use; a constant. It cannot fail. [any thread] */
const char *wfx_version(void);

/* Why this thread's last failed call failed: the cause and the way out, or "" if none has. It may
 * quote the user's bytes as they are. The library owns it, and it lasts until the thread's next
 * failure. It cannot fail. [any thread] */
const char *wfx_last_error(void);

/* An empty chain with default options. Release it with wfx_config_destroy(). On failure *out is
 * NULL. Errors: WFX_ERR_MEMORY. [any thread] */
wfx_status wfx_config_create(wfx_config **out);

/* Appends copies of words, as on the command line: {"convolve", "ir=hall.wav", NULL}. They are
 * checked when a processor is made. Errors: WFX_ERR_MEMORY. [control-thread] */
wfx_status wfx_config_add_words(wfx_config *config, const char *const *words);

/* Sets an option, to a copy of a value written as on the command line. A failure changes nothing.
 *
 *   preset          a name or a file, in place of words
 *   set             ID.KEY=VALUE, which changes one key of the chain; may be repeated
 *   automate        ID.KEY=0s:-60dB,2s:0dB, which moves a key that glides; may be repeated
 *   automation      off refuses a chain in which a key is automated
 *   tempo           in beats a minute, for note values and plugins; by default 120
 *   backend         auto (the default), cuda, opencl, cpu or reference
 *   pin-backend     on runs every effect there, whatever its own key backend says
 *   gpu             the device, from 0
 *   threads         the most that the processor uses; by default one per core
 *   fade            how long a cross-fade takes; by default 10ms
 *   steady          on promises that every call is of block_frames, or offline a multiple of the
 *                   plan's quantum_frames, which can save latency
 *   min-latency     frames that the output is late at least, to leave room for later changes
 *   outputs         how many channels a chain with one output feeds
 *   edits           off promises that nothing is changed after the first frame, to save memory
 *   start           off only plans, and leaves the rest to wfx_processor_start()
 *
 * Only an offline processor uses these:
 *
 *   block           the frames that it works on at once; by default the fastest
 *   tail            how much silence will follow the input, or full; it only guides the plan
 *
 * Only a real-time processor uses these:
 *
 *   latency-budget  the most delay to add, such as 3ms; by default the least that can be sustained
 *   latency         fixed (the default), or grow, which lets a change take more within the budget
 *   priority        SCHED_FIFO for the workers, if it is allowed; by default 0, for none
 *   sync            on makes processing wait for late work, to run faster than real time
 *   overload        on runs even a chain that is expected not to keep up
 *   bypass          on plays the input in the chain's place, as late as that; the chain runs on.
 *                   A crossover, a matrix or the like stays in place, with all that follows it
 *   crossovers      off refuses a change to a chain that may be one
 *
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. [control-thread] */
wfx_status wfx_config_set(wfx_config *config, const char *option, const char *value);

/* Names the speakers of the input. Errors: none other. [control-thread] */
wfx_status wfx_config_set_layout(wfx_config *config, const wfx_layout *layout);

/* Adds an input, as a bus of that name. Its channels follow those of the earlier inputs in every
 * call. `layout` names their speakers, and may be NULL.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. [control-thread] */
wfx_status wfx_config_add_input(wfx_config *config, const char *bus, uint32_t channels,
                                const wfx_layout *layout);

/* Adds a bus as a further output, aligned with the output. Its channels follow those of the earlier
 * outputs in every call; the plan says where. Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY.
 * [control-thread] */
wfx_status wfx_config_add_output(wfx_config *config, const char *bus);

/* Reads the chain that the words, preset, set and automate describe, and checks its keys. It opens
 * no file of an effect. Release it with wfx_spec_destroy(). On failure *out is NULL.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. [control-thread] */
wfx_status wfx_config_read_spec(const wfx_config *config, wfx_graph_spec **out);

/* Checks the chain as wfx_config_read_spec() does, but lets it lack the keys that have no default.
 * With a `key` such as "reverb.decay", *out is that key's declaration, which is a constant. Both
 * may be NULL. Errors: as wfx_config_read_spec(). [control-thread] */
wfx_status wfx_config_check(const wfx_config *config, const char *key, const wfx_param **out);

/* Makes processors copy this chain, in place of reading those options. The spec is borrowed for as
 * long as the config is used, and may be NULL. Errors: none other. [control-thread] */
wfx_status wfx_config_use_spec(wfx_config *config, const wfx_graph_spec *spec);

/* Accepts NULL. */
void wfx_spec_destroy(wfx_graph_spec *spec);

/* Processors of one context share their threads, GPUs, IRs and spectra. Those that are given none
 * share a default one, which lasts while any of them does. One of your own keeps its threads and
 * GPUs between processors. After fork(), the child can go on using it on the CPU. Release it with
 * wfx_context_destroy(). On failure *out is NULL. Errors: WFX_ERR_MEMORY. [any thread] */
wfx_status wfx_context_create(wfx_context **out);

/* The context is borrowed for as long as the config is used, and may be NULL for the default one.
 * Errors: none other. [control-thread] */
wfx_status wfx_config_use_context(wfx_config *config, wfx_context *context);

/* Accepts NULL. Its processors live on. [any thread] */
void wfx_context_destroy(wfx_context *context);

/* A copy of some bytes, or of a sound, as a file in memory. Any key that takes a file takes its
 * path. Release it with wfx_asset_destroy(), once no effect will be opened with it. On failure *out
 * is NULL. Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. [any thread] */
wfx_status wfx_asset_create(const void *bytes, size_t size, wfx_asset **out);
wfx_status wfx_asset_create_sound(const float *const *samples, uint32_t channels, size_t frames,
                                  uint32_t rate_hz, wfx_asset **out);

/* It lasts as long as the asset. NULL for NULL. [any thread] */
const char *wfx_asset_path(const wfx_asset *asset);

/* Accepts NULL. [any thread] */
void wfx_asset_destroy(wfx_asset *asset);

/* Treat a kind that you do not know as a note. */
typedef enum wfx_message_kind { WFX_MESSAGE_NOTE, WFX_MESSAGE_WARNING } wfx_message_kind;

/* Called during a control-thread call, on its thread, and may not use that call's processor. `line`
 * is borrowed. */
typedef void wfx_message_handler(void *context, wfx_message_kind kind, const char *line);

/* Sets the handler for the notes and warnings of processors made from now on; `context` must
 * outlive them. Either may be NULL. Errors: none other. [control-thread] */
wfx_status wfx_config_listen(wfx_config *config, wfx_message_handler *handler, void *context);

/* Keeps warnings for a caller that cannot be called back, such as an interpreter: listen with
 * wfx_log_keep() and the log. It holds the first few that have not been taken. Release it with
 * wfx_log_destroy(). On failure *out is NULL. Errors: WFX_ERR_MEMORY. [control-thread] */
typedef struct wfx_log wfx_log;
wfx_status wfx_log_create(wfx_log **out);
void wfx_log_keep(void *log, wfx_message_kind kind, const char *line);

/* The oldest, which lasts until the next call; NULL if there is none. [control-thread] */
const char *wfx_log_take(wfx_log *log);

/* Accepts NULL. [control-thread] */
void wfx_log_destroy(wfx_log *log);

/* Accepts NULL. Its processors live on. [control-thread] */
void wfx_config_destroy(wfx_config *config);

/* A processor that is as fast as can be, by working in large blocks and waiting for its threads and
 * GPU. `expected_frames` is the input's length, or 0 if that is unknown; it only guides the choice
 * of blocks and back end. Release the processor with wfx_processor_destroy(). On failure *out is
 * NULL. Errors: WFX_ERR_ARGUMENT (a word, the rate or the channels), WFX_ERR_FILE and
 * WFX_ERR_CONTENT (a preset, a plugin or an effect's file), WFX_ERR_DEVICE, WFX_ERR_MEMORY.
 * [control-thread, of the config] */
wfx_status wfx_processor_create_offline(const wfx_config *config, uint32_t rate_hz,
                                        uint32_t channels, uint64_t expected_frames,
                                        wfx_processor **out);

/* A processor for an audio callback whose blocks are of up to `block_frames`. Like an offline one,
 * it neither fades in nor clamps. Ownership and errors are as above, with WFX_ERR_CONTENT for a
 * chain that would not keep up or would exceed the latency budget. [control-thread, of the config]
 */
wfx_status wfx_processor_create_realtime(const wfx_config *config, uint32_t rate_hz,
                                         uint32_t channels, uint32_t block_frames,
                                         wfx_processor **out);

/* With the option start off: takes the memory and prepares the filters. It does nothing a second
 * time. Errors: WFX_ERR_DEVICE, WFX_ERR_MEMORY, and those of a plugin. [control-thread] */
wfx_status wfx_processor_start(wfx_processor *processor);

/* Takes `frames` of each input channel and writes as many to each output channel, which are
 * WFX_FIGURE_LATENCY_FRAMES late. Any length will do. The buffers are borrowed, and an output may
 * be the very buffer of an input. Samples that are not finite are replaced by 0.
 *
 * In real time, a call with valid arguments cannot fail, and never allocates, locks or calls a
 * driver; work that is late is faded out and counted. It waits only if `sync` is on, or until a
 * deadline for a plugin with host.sandbox=on. Errors, offline: WFX_ERR_DEVICE, and WFX_ERR_CONTENT
 * if such a plugin dies or hangs; every later call repeats them. [audio-thread] */
wfx_status wfx_processor_process(wfx_processor *processor, const float *const *in,
                                 float *const *out, size_t frames);

/* The same with no copies, for buses of the plan's domain, all_inputs and all_outputs that do not
 * overlap. In real time, a call beyond block_frames may be late, and the next poll then plans for
 * that length. Offline, the input must be finite, and the output is not checked. [audio-thread] */
wfx_status wfx_processor_process_bus(wfx_processor *processor, wfx_bus in, wfx_bus out,
                                     size_t frames);

/* Turns the option sync on or off from the next call on, as a bounce begins or ends. It never
 * allocates, locks or waits. Errors: none other. [audio-thread] */
wfx_status wfx_processor_set_sync(wfx_processor *processor, bool sync);

/* Sets a key of the chain: "reverb.wet" to "-12dB". A failure changes nothing.
 *
 * A key that glides moves to the new value over 20 ms. Any other key opens that one effect anew and
 * fades its input over, while the old one rings out. The rest of the chain keeps its state. While
 * four old instances of an effect are still ringing out, the newest change waits for a later poll.
 *
 * A change is refused if it needs more latency or other outputs. In a chain that may be a
 * crossover, from where it splits the sound, no effect's `bypass` or `dry` can be turned on, nor
 * its `on` changed. Until an offline processor's first frame, any
 * change takes effect at once, and its figures may then differ. Errors: those of making the
 * processor. [control-thread] */
wfx_status wfx_processor_set(wfx_processor *processor, const char *key, const char *value);

/* The same for a number, whatever the locale. `unit` is such as "dB" or "ms", or "" for none.
 * Errors: as wfx_processor_set(). [control-thread] */
wfx_status wfx_processor_set_number(wfx_processor *processor, const char *key, double number,
                                    const char *unit);

/* Changes to a copy of another chain in the same way. An effect that has the same id in both keeps
 * its state if it can, unless one of its files has changed. Automation starts again.
 * Errors: as wfx_processor_set(). [control-thread] */
wfx_status wfx_processor_load(wfx_processor *processor, const wfx_graph_spec *spec);

/* Changes the option tempo, bypass or min-latency, with a glide or a cross-fade.
 * Errors: as wfx_processor_set(). [control-thread] */
wfx_status wfx_processor_set_option(wfx_processor *processor, const char *option,
                                    const char *value);

/* One key of the chain. Its pointers last until the chain is next changed. */
typedef struct wfx_parameter_info {
    const char *id;         /* of its effect */
    const wfx_param *param; /* its name, unit, range, and whether it glides */
    const char *fallback;   /* its default, as a user would type it; NULL if it has none */
    const wfx_value *value;
    uint64_t handle; /* for wfx_processor_send(); the same in every chain with that id and key */
} wfx_parameter_info;

/* Describes the chain's keys, one for each index below WFX_FIGURE_PARAMETERS.
 * Errors: WFX_ERR_ARGUMENT. [control-thread] */
wfx_status wfx_processor_parameter(wfx_processor *processor, size_t index, wfx_parameter_info *out);

/* A timed event: from frame `offset` of the next call on, a key that glides moves to `number` over
 * `glide_frames`. Send events in the order of their frames. The number is in the key's own unit and
 * is held to its range; -INFINITY stands for its word, such as off. The result does not depend on
 * the lengths of the calls. In real time it never allocates, locks or waits.
 * Errors: WFX_ERR_ARGUMENT if no such key glides, WFX_ERR_MEMORY if about a thousand events are
 * waiting for its effect. [audio-thread] */
wfx_status wfx_processor_send(wfx_processor *processor, uint64_t handle, double number,
                              size_t offset, uint32_t glide_frames);

/* Gives a MIDI channel message, padded with zeros, to every effect that takes MIDI, at frame
 * `offset` of the next call. It is an event like those above, and needs the option edits on.
 * Errors: WFX_ERR_ARGUMENT for any other message, WFX_ERR_MEMORY as above. [audio-thread] */
wfx_status wfx_processor_send_midi(wfx_processor *processor, const uint8_t message[3],
                                   size_t offset);

/* Writes the state of the running LV2, CLAP or VST3 plugin with that id, as its key host.state
 * takes it. It has the values that the plugin has received so far; a value arrives in the first
 * call of process after it is set. Errors: WFX_ERR_ARGUMENT, WFX_ERR_FILE, WFX_ERR_CONTENT,
 * WFX_ERR_MEMORY. [control-thread] */
wfx_status wfx_processor_save_state(wfx_processor *processor, const char *id, const char *path);

/* Forgets all input, and goes on as a new processor of the present chain would.
 * Errors: as wfx_processor_start(). [control-thread, processing stopped] */
wfx_status wfx_processor_reset(wfx_processor *processor);

/* The chain with every change so far. It lasts until the next call that changes or polls the
 * processor. NULL for NULL. [control-thread] */
const wfx_graph_spec *wfx_processor_spec(wfx_processor *processor);

/* The same as the text of a preset. free() it. On failure *out is NULL.
 * Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. [control-thread] */
wfx_status wfx_processor_save(wfx_processor *processor, char **out);

/* Warns of an effect that had to restart, moves the work of a lost GPU to the CPU, frees effects
 * that have rung out, and makes a change that was waiting for that. Call it several times a second
 * in real time, and at the end offline. Errors: none other. [control-thread] */
wfx_status wfx_processor_poll(wfx_processor *processor);

typedef enum wfx_figure {
    WFX_FIGURE_OUTPUTS,        /* channels, which the chain decides */
    WFX_FIGURE_LATENCY_FRAMES, /* drop this many from the start to line up with the input */
    WFX_FIGURE_TAIL_FRAMES,    /* the most that it sounds after the input ends, latency aside */
    WFX_FIGURE_FRAMES,         /* processed so far */
    WFX_FIGURE_LATE_BLOCKS,    /* in which some sound was missing; always 0 offline */
    WFX_FIGURE_NOT_FINITE,     /* samples, in or out, that were replaced by 0 */
    WFX_FIGURE_MISSES,         /* runs of late blocks */
    WFX_FIGURE_BACKLOG,        /* asynchronous stages that are behind */
    WFX_FIGURE_MUTED,          /* 1 while a lost GPU's work is left undone */
    WFX_FIGURE_RINGING,        /* replaced effects that still sound */
    WFX_FIGURE_WAITING,        /* 1 while a change waits for those */
    WFX_FIGURE_CHANGES,        /* of the chain, so far */
    WFX_FIGURE_BYPASSED,       /* 1 while the option bypass is on */
    WFX_FIGURE_PARAMETERS,     /* the chain's keys */
} wfx_figure;

/* Reads a figure, and polls on the way. On failure *out is 0.
 * Errors: WFX_ERR_ARGUMENT for a figure that this version lacks. [control-thread] */
wfx_status wfx_processor_get(wfx_processor *processor, wfx_figure figure, uint64_t *out);

/* The same without a poll. [control-thread] */
wfx_status wfx_processor_peek(const wfx_processor *processor, wfx_figure figure, uint64_t *out);

/* Where each effect runs, and what the whole takes. It lasts until the next call that changes or
 * polls the processor. NULL for NULL. [control-thread] */
const wfx_plan *wfx_processor_plan(const wfx_processor *processor);

/* The greatest since the last reading. Each is NaN where it is not measured. */
typedef struct wfx_effect_meter {
    float peak;         /* of its output; not for one that a GPU hands straight to the next */
    float reduction_db; /* from 0 up; only for built-in dynamics */
} wfx_effect_meter;

/* Reads a meter for each of the plan's first `count` placements. The first call turns the meters
 * on, and NULL turns them off again. Errors: none other. [control-thread] */
wfx_status wfx_processor_meter(wfx_processor *processor, wfx_effect_meter *meters, size_t count);

/* Offline: from now on, adds the time of a GPU's uploads, kernels and downloads to these three, or
 * stops for NULL. Meanwhile each is waited for, so that none overlaps another and all is slower.
 * Errors: none other. [control-thread] */
wfx_status wfx_processor_time_gpu(wfx_processor *processor, double *seconds);

/* Offline: the input is over. Warns of a plugin that has made only silence, and polls.
 * Errors: none other. [control-thread] */
wfx_status wfx_processor_finish(wfx_processor *processor);

/* Names the back end of the effects that name none: never "auto". The name is a constant. On
 * failure *out is NULL. Errors: none other. [control-thread] */
wfx_status wfx_processor_backend(const wfx_processor *processor, const char **out);

/* Accepts NULL. [control-thread, processing stopped] */
void wfx_processor_destroy(wfx_processor *processor);

/* Clips of one shape. Frame f of channel c of clip k is
 * data[k * clip_stride + c * channel_stride + f * frame_stride]; a stride may be 0 or negative. */
typedef struct wfx_array {
    float *data; /* may be NULL if there are no samples */
    size_t clips, channels, frames;
    ptrdiff_t clip_stride, channel_stride, frame_stride;
    bool on_gpu; /* in the primary context of the CUDA device that the option gpu names */
} wfx_array;

/* Whole clips, each through the chain with settings of its own, on all cores. A clip's result does
 * not depend on the others. It has no latency, and ends with the option tail. */
typedef struct wfx_clip_batch wfx_clip_batch;

/* The config and the samples are borrowed until the batch is done. The back end `auto` is the one
 * where the samples are. Those on a GPU are processed on `cuda_stream`, a CUstream, which is NULL
 * for the legacy default stream. The config's handler may be called on any of the batch's threads,
 * one at a time. Release the batch with wfx_clip_batch_destroy(). On failure *out is NULL.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. [control-thread, of the config] */
wfx_status wfx_clip_batch_create(const wfx_config *config, uint32_t rate_hz, const wfx_array *in,
                                 void *cuda_stream, wfx_clip_batch **out);

/* Before the first run: gives a key such as "reverb.decay" copies of one value for all the clips,
 * or of one for each. They are checked as the batch runs. Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY.
 * [control-thread] */
wfx_status wfx_clip_batch_set(wfx_clip_batch *batch, const char *key, const char *const *values,
                              size_t count);

/* The same for a key that takes an impulse response: sounds at the batch's rate, in `count` arrays
 * that have one clip between them, or as many as the batch. Their samples are borrowed until it is
 * done, and may be on the GPU if its own are. Errors: as above. [control-thread] */
wfx_status wfx_clip_batch_set_sounds(wfx_clip_batch *batch, const char *key,
                                     const wfx_array *arrays, size_t count);

/* Works for about `seconds`, which may be INFINITY, and says whether the batch is done. No thread
 * works on it between calls. Errors: those of making a processor, which name the clip, and which
 * every later call repeats. [control-thread] */
wfx_status wfx_clip_batch_run(wfx_clip_batch *batch, double seconds, bool *done);

/* Once it is done: hands over the result, which has no gaps and is as long as the longest clip's.
 * Silence follows the others. Release it with wfx_array_release(). On a GPU it gives only the
 * shape, for wfx_clip_batch_copy(). Errors: WFX_ERR_ARGUMENT. [control-thread] */
wfx_status wfx_clip_batch_take(wfx_clip_batch *batch, wfx_array *out);

/* Then, on a GPU: writes the result to an array there, of that shape and any strides, and waits for
 * the stream. Errors: WFX_ERR_ARGUMENT, WFX_ERR_DEVICE, WFX_ERR_MEMORY. [control-thread] */
wfx_status wfx_clip_batch_copy(wfx_clip_batch *batch, const wfx_array *to);

/* Takes the `data` of a result. Accepts NULL. [any thread] */
void wfx_array_release(float *data);

/* Until then, a batch that is done keeps its last clip's effects open, so the next batch of its
 * context need not read their files again. Accepts NULL. [control-thread] */
void wfx_clip_batch_destroy(wfx_clip_batch *batch);

#ifdef __cplusplus
}
#endif

#endif

/* The warpfx library: a chain of effects, at work on your own buffers.
 *
 * Describe the chain in a wfx_config, make a wfx_processor of it, and feed that blocks. Both are
 * opaque, and later versions only add functions, options and enumerators. The library never prints,
 * exits or installs a signal handler, and does not depend on the program's locale.
 *
 * Strings are borrowed for the call. A pointer may not be NULL unless that is said, and any
 * function that returns a status answers one that is with WFX_ERR_ARGUMENT.
 *
 * [control-thread]  Any thread, but one at a time for each object. It may take long.
 * [audio-thread]    Any thread, but one at a time for each processor. For a real-time processor it
 *                   may run during a control-thread call; for an offline one it may not. */
#ifndef WARPFX_WARPFX_H
#define WARPFX_WARPFX_H

#include <stddef.h>
#include <stdint.h>

#include <warpfx/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wfx_config wfx_config;
typedef struct wfx_processor wfx_processor;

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
 *   backend         auto (the default), cuda, opencl, cpu or reference
 *   gpu             the device, from 0
 *   threads         by default one per core
 *
 * Only a real-time processor heeds these:
 *
 *   latency-budget  the most delay to add, such as 3ms; by default the least that can be sustained
 *   fade            how long a change of chain takes; by default 10ms
 *   priority        SCHED_FIFO for the workers, if it is allowed; by default 0, for none
 *   steady          on promises that every block is of block_frames, which can save latency
 *   sync            on makes processing wait for late work, to run faster than real time
 *
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. [control-thread] */
wfx_status wfx_config_set(wfx_config *config, const char *option, const char *value);

/* Treat a kind that you do not know as a note. */
typedef enum wfx_message_kind { WFX_MESSAGE_NOTE, WFX_MESSAGE_WARNING } wfx_message_kind;

/* Called during a control-thread call, on its thread, and may not use that call's processor. `line`
 * is borrowed. */
typedef void wfx_message_handler(void *context, wfx_message_kind kind, const char *line);

/* Names who hears the notes and warnings of processors made from now on; `context` must outlive
 * them. Either may be NULL. Errors: none other. [control-thread] */
wfx_status wfx_config_listen(wfx_config *config, wfx_message_handler *handler, void *context);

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

/* Takes `frames` of each input channel and writes as many to each output channel, which are
 * WFX_FIGURE_LATENCY_FRAMES late. Any length will do. The buffers are borrowed, and an output may
 * be the very buffer of an input. Samples that are not finite are replaced by 0.
 *
 * In real time, a call with valid arguments cannot fail, and never allocates, locks, waits (unless
 * `sync` is on) or calls a driver; work that is late is faded out and counted.
 * Errors, offline: WFX_ERR_DEVICE, which every later call repeats. [audio-thread] */
wfx_status wfx_processor_process(wfx_processor *processor, const float *const *in,
                                 float *const *out, size_t frames);

/* Sets a key of the chain: "reverb.wet" to "-12dB". A failure changes nothing.
 *
 * In real time, levels glide to the new value; any other key builds a new chain and fades the input
 * over to it, and is refused if that has more latency or other outputs. A chain with `paths`,
 * or with more outputs than inputs (mono to stereo aside), may be a crossover: from where it splits
 * the sound, no effect's `bypass` or `dry` can be turned on. An offline processor takes
 * changes only until its first frame, and its figures may then differ.
 * Errors: those of making the processor. [control-thread] */
wfx_status wfx_processor_set(wfx_processor *processor, const char *key, const char *value);

/* The same for a number, whatever the locale. `unit` is such as "dB" or "ms", or "" for none.
 * Errors: as wfx_processor_set(). [control-thread] */
wfx_status wfx_processor_set_number(wfx_processor *processor, const char *key, double number,
                                    const char *unit);

/* Warns of a lost GPU or a faulty plugin, and frees chains that have rung out. Call it several
 * times a second in real time, and at the end offline. Errors: none other. [control-thread] */
wfx_status wfx_processor_poll(wfx_processor *processor);

typedef enum wfx_figure {
    WFX_FIGURE_OUTPUTS,        /* channels, which the chain decides */
    WFX_FIGURE_LATENCY_FRAMES, /* drop this many from the start to line up with the input */
    WFX_FIGURE_TAIL_FRAMES,    /* the most that it sounds after the input ends, latency aside */
    WFX_FIGURE_FRAMES,         /* processed so far */
    WFX_FIGURE_LATE_BLOCKS,    /* that lacked some of their sound; always 0 offline */
    WFX_FIGURE_NOT_FINITE,     /* samples, in or out, that were replaced by 0 */
} wfx_figure;

/* Reads a figure, and polls on the way. On failure *out is 0.
 * Errors: WFX_ERR_ARGUMENT for a figure that this version lacks. [control-thread] */
wfx_status wfx_processor_get(wfx_processor *processor, wfx_figure figure, uint64_t *out);

/* Names the back end of the effects that name none: never "auto". The name is a constant. On
 * failure *out is NULL. Errors: none other. [control-thread] */
wfx_status wfx_processor_backend(const wfx_processor *processor, const char **out);

/* Accepts NULL. [control-thread, processing stopped] */
void wfx_processor_destroy(wfx_processor *processor);

#ifdef __cplusplus
}
#endif

#endif

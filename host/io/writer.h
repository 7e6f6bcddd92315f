/* Streams planar buses into a sound file that does not clip, and appears whole or not at all. One
 * thread at a time. */
#ifndef WFX_IO_WRITER_H
#define WFX_IO_WRITER_H

#include <warpfx/plan.h>

#include "host/io/writer_options.h"

/* Starts a file, whose extension picks the container, or WAV on standard output for "-". It takes
 * its rate and metadata from `source`, which outlives it, and tells the listener what it cannot
 * keep. With a NULL source, the input counts as float. Release it with wfx_writer_close(). On
 * failure *out is NULL. Errors: WFX_ERR_ARGUMENT (extension, format, bit rate or tags),
 * WFX_ERR_CONTENT, WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_writer_open(const char *path, const wfx_reader *source,
                           const wfx_writer_options *options, wfx_listener listener,
                           wfx_writer **out, wfx_error *err);

/* Appends from a bus that is float32 or float64 in every call.
 * Errors: WFX_ERR_FILE, WFX_ERR_MEMORY; WFX_ERR_CONTENT if a sample is not finite. */
wfx_status wfx_writer_write(wfx_writer *writer, wfx_bus from, size_t frames, wfx_error *err);

/* Completes the file, but does not move it into place. Errors: those of wfx_writer_write(). */
wfx_status wfx_writer_finish(wfx_writer *writer, wfx_writer_totals *totals, wfx_error *err);

/* Where a finished file can be read, until it is published. */
const char *wfx_writer_path(const wfx_writer *writer);

/* Moves a finished file into place; or a live one, playable as far as it goes, as often as wanted.
 * Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_writer_publish(wfx_writer *writer, wfx_error *err);

/* Finishes the file and publishes it. */
wfx_status wfx_writer_commit(wfx_writer *writer, wfx_writer_totals *totals, wfx_error *err);

/* Waits until what was published is on disk. Errors: WFX_ERR_FILE. [any thread] */
wfx_status wfx_writer_sync(const wfx_writer *writer, wfx_error *err);

/* Finishes the file but gives it no name. It lasts until the caller closes *fd. */
wfx_status wfx_writer_detach(wfx_writer *writer, wfx_writer_totals *totals, int *fd,
                             wfx_error *err);

/* Discards a file that was not published. Accepts NULL. */
void wfx_writer_close(wfx_writer *writer);

/* With the option `holds`, a writer stores its input as floats in a nameless file, and the caller
 * chooses the level. The caller reads the sound back and writes the file as often as it needs, or
 * once for a stream. */
typedef struct wfx_held_sound {
    const char *name; /* for messages */
    wfx_sound_info info;
    wfx_domain domain;
    bool lossy, stream;
    double step; /* between the file's integers, or 0 */
} wfx_held_sound;

/* Errors of these four: those of wfx_writer_open() and wfx_writer_write(). */
wfx_status wfx_writer_end_held(wfx_writer *writer, wfx_held_sound *out, wfx_error *err);

/* Reads the held sound from frame `first`, times `gain`. Past its end, it gives silence. */
wfx_status wfx_writer_read_held(wfx_writer *writer, uint64_t first, double gain, wfx_bus to,
                                size_t frames, wfx_error *err);

/* Before the first wfx_writer_write() of each try, and after its last. */
wfx_status wfx_writer_rewind(wfx_writer *writer, wfx_error *err);
wfx_status wfx_writer_complete(wfx_writer *writer, wfx_error *err);

/* The files of one render, which take the channels of one bus in turn. If one would clip, all are
 * turned down by one gain, except a stream, which cannot be redone. */
typedef struct wfx_outputs {
    wfx_writer *writers[1 + WFX_MAX_BUS_OUTPUTS];
    size_t count;
} wfx_outputs;

/* Call it before the first write. To turn a whole file down, a writer keeps a copy of the sound
 * beside it. If the caller can make the sound again, the copy is not made until a sample would
 * clip. Then a write is WFX_ERR_CANCELLED, and wfx_outputs_restart() is true, once: all must be
 * written anew. */
void wfx_outputs_begin(const wfx_outputs *outputs, bool can_repeat);
bool wfx_outputs_restart(const wfx_outputs *outputs);

/* As the writer's functions of these names, with one of the totals for each file. */
wfx_status wfx_outputs_write(const wfx_outputs *outputs, wfx_bus from, size_t frames,
                             wfx_error *err);
wfx_status wfx_outputs_finish(const wfx_outputs *outputs, wfx_writer_totals *totals,
                              wfx_error *err);

#endif

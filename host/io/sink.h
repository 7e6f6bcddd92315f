/* Where a sound file's bytes go: to a temporary file until they are complete, or straight to a
 * stream. libsndfile writes through it, because its encoders and sf_close() lose write errors. */
#ifndef WFX_IO_SINK_H
#define WFX_IO_SINK_H

#include <sndfile.h>
#include <stdbool.h>

#include <warpfx/status.h>

typedef struct wfx_sink wfx_sink;

/* For sf_open_virtual(), with a sink as the user data. */
extern const SF_VIRTUAL_IO wfx_sink_io;

/* Whether a path is "-", a pipe or a device. */
bool wfx_sink_is_stream(const char *path);

/* `name` is for messages, and must outlive the sink. With a NULL path it is a file in TMPDIR that
 * is never published. On failure *out is NULL. Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_sink_open(const char *path, const char *name, wfx_sink **out, wfx_error *err);

/* Sets disk space aside, which makes writing cheaper. What is left over is given back by
 * wfx_sink_truncate(). */
void wfx_sink_reserve(wfx_sink *sink, uint64_t bytes);

/* Writes at the present position, which in a stream is its end. */
void wfx_sink_write(wfx_sink *sink, const void *from, size_t bytes);

/* Reads all of so many bytes at the present position. Errors: WFX_ERR_FILE. */
wfx_status wfx_sink_read(wfx_sink *sink, void *to, size_t bytes, wfx_error *err);

/* Moves within a file, and returns the position before. */
int64_t wfx_sink_seek(wfx_sink *sink, int64_t position);

/* Cuts a file off, and goes to its new end. */
void wfx_sink_truncate(wfx_sink *sink, int64_t bytes);

int64_t wfx_sink_length(const wfx_sink *sink);

/* Writes out what is buffered, and returns the file's descriptor. If the file is then changed
 * through that, call wfx_sink_resume() with 0 or the errno. */
int wfx_sink_flush(wfx_sink *sink);
void wfx_sink_resume(wfx_sink *sink, int error);

/* Where what has been flushed can be read, until it is published. */
const char *wfx_sink_path(const wfx_sink *sink);

/* Reports the first write that failed. Errors: WFX_ERR_FILE. */
wfx_status wfx_sink_check(const wfx_sink *sink, wfx_error *err);

/* Flushes the file, and moves it into place if it is not there yet. It may be written further, and
 * if that fails, it goes back to this length when it is closed. Errors: WFX_ERR_FILE. */
wfx_status wfx_sink_publish(wfx_sink *sink, bool may_replace, wfx_error *err);

/* Publishes a finished file, in place of any other. Errors: WFX_ERR_FILE. */
static inline wfx_status wfx_sink_commit(wfx_sink *sink, wfx_error *err)
{
    return wfx_sink_publish(sink, true, err);
}

/* Waits until what was published is on disk. Errors: WFX_ERR_FILE. [any thread] */
wfx_status wfx_sink_sync(const wfx_sink *sink, wfx_error *err);

/* In place of publishing: leaves the file with no name, and in *fd for the caller to close.
 * Errors: WFX_ERR_FILE. */
wfx_status wfx_sink_detach(wfx_sink *sink, int *fd, wfx_error *err);

/* Discards a file that was not published. Accepts NULL. */
void wfx_sink_close(wfx_sink *sink);

#endif

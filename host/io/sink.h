/* Where a sound file's bytes go: aside until they are whole, or straight down a stream. libsndfile
 * writes through it, because its encoders and sf_close() lose write errors. */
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

/* `name` is for messages, and must outlive the sink. On failure *out is NULL.
 * Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_sink_open(const char *path, const char *name, wfx_sink **out, wfx_error *err);

/* Sets disk space aside, which makes writing cheaper. A wrong size does no harm. */
void wfx_sink_reserve(wfx_sink *sink, uint64_t bytes);

/* Writes at the present position, which in a stream is its end. */
void wfx_sink_write(wfx_sink *sink, const void *from, size_t bytes);

/* Goes back to the start of a file. */
void wfx_sink_rewind(wfx_sink *sink);

/* Reports the first write that failed. Errors: WFX_ERR_FILE. */
wfx_status wfx_sink_check(const wfx_sink *sink, wfx_error *err);

/* Moves the file into place. Errors: WFX_ERR_FILE. */
wfx_status wfx_sink_commit(wfx_sink *sink, wfx_error *err);

/* In place of committing: leaves the file with no name, and in *fd for the caller to close.
 * Errors: WFX_ERR_FILE. */
wfx_status wfx_sink_detach(wfx_sink *sink, int *fd, wfx_error *err);

/* Discards a file that was not committed. Accepts NULL. */
void wfx_sink_close(wfx_sink *sink);

#endif

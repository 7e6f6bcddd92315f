/* Streams a sound file into planar buses. One thread at a time. */
#ifndef WFX_IO_READER_H
#define WFX_IO_READER_H

#include "host/base/listener.h"
#include "host/io/format.h"

typedef struct wfx_reader wfx_reader;

/* Opens a file, or standard input for "-", to be read at rate_hz (0 for its own rate). Release it
 * with wfx_reader_close(). On failure *out is NULL.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT (also for a file beyond the limits), WFX_ERR_MEMORY. */
wfx_status wfx_reader_open(const char *path, uint32_t rate_hz, wfx_reader **out, wfx_error *err);

/* The same for a temporary copy, whose path would mean nothing to the user: messages use `name`,
 * unless that is NULL. */
wfx_status wfx_reader_open_named(const char *path, const char *name, uint32_t rate_hz,
                                 wfx_reader **out, wfx_error *err);

/* Before any read: delivers only this range, as if the file held no more. */
void wfx_reader_select(wfx_reader *reader, wfx_time_range range);

/* The sound as it is delivered, after any resampling. */
const wfx_sound_info *wfx_reader_info(const wfx_reader *reader);

/* For its name and metadata. The reader owns it. */
struct wfx_decoder *wfx_reader_decoder(const wfx_reader *reader);

/* Fills a float32 or float64 bus; *got is below `frames` only at the end, and the rest of the bus
 * is left alone. Samples that are not finite arrive as 0.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT. */
wfx_status wfx_reader_read(wfx_reader *reader, wfx_bus to, size_t frames, size_t *got,
                           wfx_error *err);

/* False for WAV from a pipe. */
bool wfx_reader_can_rewind(const wfx_reader *reader);

/* Goes back to the first frame. After a failure it can only be closed.
 * Errors: those of wfx_reader_open(). */
wfx_status wfx_reader_rewind(wfx_reader *reader, wfx_error *err);

/* After the last read: warns of a file that was cut short and of samples that were not finite. */
void wfx_reader_report(const wfx_reader *reader, wfx_listener listener);

/* Accepts NULL. */
void wfx_reader_close(wfx_reader *reader);

#endif

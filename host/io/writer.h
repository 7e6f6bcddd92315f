/* Streams planar buses into a sound file that appears whole or not at all. One thread at a time. */
#ifndef WFX_IO_WRITER_H
#define WFX_IO_WRITER_H

#include <stdbool.h>

#include "host/io/reader.h"

typedef struct wfx_writer wfx_writer;

typedef struct wfx_writer_options {
    uint32_t channels;
    uint32_t rate_hz; /* of a sound that has no source */
    uint64_t frames;  /* a hint, or WFX_UNKNOWN_FRAMES */
    wfx_sample_format format;
    bool dither;  /* seeded TPDF, for integer formats */
    bool altered; /* effects changed the sound, so metadata such as its loudness is now false */
} wfx_writer_options;

typedef struct wfx_writer_totals {
    uint64_t frames;
    double peak;      /* the largest magnitude, before clamping */
    uint64_t clipped; /* samples beyond full scale */
    bool clamped;     /* whether the format cuts those off, as integers do */
} wfx_writer_totals;

/* Starts a file, whose extension picks the container, or WAV on standard output for "-". It takes
 * its rate and metadata from `source`, and tells the listener what it cannot keep. With a NULL
 * source, the input counts as float. Release it with wfx_writer_close(). On failure *out is NULL.
 * Errors: WFX_ERR_ARGUMENT (extension or format), WFX_ERR_CONTENT, WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_writer_open(const char *path, const wfx_reader *source,
                           const wfx_writer_options *options, wfx_listener listener,
                           wfx_writer **out, wfx_error *err);

/* Appends from a float32 or float64 bus.
 * Errors: WFX_ERR_FILE; WFX_ERR_CONTENT if a sample is not finite. */
wfx_status wfx_writer_write(wfx_writer *writer, wfx_bus from, size_t frames, wfx_error *err);

/* Finishes the file and moves it into place. Errors: WFX_ERR_FILE. */
wfx_status wfx_writer_commit(wfx_writer *writer, wfx_writer_totals *totals, wfx_error *err);

/* Finishes the file but gives it no name. It lasts until the caller closes *fd.
 * Errors: WFX_ERR_FILE. */
wfx_status wfx_writer_detach(wfx_writer *writer, wfx_writer_totals *totals, int *fd,
                             wfx_error *err);

/* Discards a file that was not committed. Accepts NULL. */
void wfx_writer_close(wfx_writer *writer);

#endif

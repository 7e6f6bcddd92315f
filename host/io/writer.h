/* Streams planar buses into a sound file that does not clip, and appears whole or not at all. One
 * thread at a time. */
#ifndef WFX_IO_WRITER_H
#define WFX_IO_WRITER_H

#include <stdbool.h>

#include "host/io/reader.h"

typedef struct wfx_writer wfx_writer;

/* What a user may choose of any output. */
typedef struct wfx_output_choices {
    wfx_sample_format format;
    uint32_t bitrate; /* of lossy output, in bits a second; 0 keeps the input's quality */
    bool dither;      /* seeded TPDF, for integer formats */
    bool clip;        /* overs are clamped, and the level is left alone */
} wfx_output_choices;

typedef struct wfx_writer_options {
    uint32_t channels;
    uint32_t rate_hz;         /* of a sound that has no source */
    uint64_t frames;          /* a hint, or WFX_UNKNOWN_FRAMES */
    const wfx_layout *layout; /* NULL for the source's, if that has as many channels */
    wfx_output_choices choices;
    bool altered;       /* effects changed the sound, so metadata such as its loudness is false */
    bool bare;          /* it takes none of the source's tags and chunks */
    bool live;          /* it is published as it grows, and so cannot be redone */
    bool keep_existing; /* a file of that name is an error */
} wfx_writer_options;

typedef struct wfx_writer_totals {
    uint64_t frames;
    uint32_t rate_hz;
    double peak;      /* the largest magnitude, before clamping */
    double gain;      /* by which the whole sound was turned down; or 1 */
    double limiting;  /* the lowest gain of the limiter, for a sound that cannot be redone; or 1 */
    uint64_t clipped; /* samples beyond full scale */
    bool floating;    /* the format keeps those */
} wfx_writer_totals;

/* Starts a file, whose extension picks the container, or WAV on standard output for "-". It takes
 * its rate and metadata from `source`, which outlives it, and tells the listener what it cannot
 * keep. With a NULL source, the input counts as float. Release it with wfx_writer_close(). On
 * failure *out is NULL. Errors: WFX_ERR_ARGUMENT (extension, format or bit rate), WFX_ERR_CONTENT,
 * WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_writer_open(const char *path, const wfx_reader *source,
                           const wfx_writer_options *options, wfx_listener listener,
                           wfx_writer **out, wfx_error *err);

/* To turn a whole file down, the writer keeps a copy of the sound beside it. A caller that can make
 * the sound again says so before the first write, and the copy is spared until there is an over.
 * Then a write is WFX_ERR_CANCELLED, and wfx_writer_restart() is true, once: all must be written
 * anew. */
void wfx_writer_allow_restart(wfx_writer *writer);
bool wfx_writer_restart(wfx_writer *writer);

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

#endif

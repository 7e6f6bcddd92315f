/* A sound kept in TMPDIR, so that it can be read many times. It has no name there, so it disappears
 * when the process ends, even in a crash. */
#ifndef WFX_ANALYSIS_SCRATCH_H
#define WFX_ANALYSIS_SCRATCH_H

#include <limits.h>

#include "host/io/writer.h"

/* Start it zeroed. */
typedef struct wfx_scratch {
    wfx_writer *writer; /* until it is finished */
    bool finished;      /* then the rest is set */
    int fd;
    uint64_t frames;
    char path[PATH_MAX]; /* for a reader */
} wfx_scratch;

/* Opens its writer, which keeps the source's rate. Call wfx_scratch_release()
 * even after a failure. Errors: those of wfx_writer_open(). */
wfx_status wfx_scratch_start(wfx_scratch *scratch, const wfx_reader *source, uint32_t channels,
                             wfx_sample_format format, wfx_error *err);

/* Takes the outcome of starting and writing it, and passes on a failure, with the sound's `name` in
 * place of a path that means nothing to the user. Errors: also WFX_ERR_FILE. */
wfx_status wfx_scratch_finish(wfx_scratch *scratch, const char *name, wfx_status status,
                              wfx_error *err);

/* Copies the rest of the reader's sound into a new scratch file. Errors: also the reader's. */
wfx_status wfx_scratch_copy(wfx_scratch *scratch, wfx_reader *source, wfx_error *err);

void wfx_scratch_release(wfx_scratch *scratch);

#endif

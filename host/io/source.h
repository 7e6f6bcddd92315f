/* Where a sound file's bytes come from: a file, or a pipe whose header is held so that it can be
 * read more than once. A decoding library reads a window of it. */
#ifndef WFX_IO_SOURCE_H
#define WFX_IO_SOURCE_H

#include <sndfile.h>
#include <stdbool.h>

#include <warpfx/status.h>

#define WFX_UNKNOWN_BYTES INT64_MAX

/* A part of a pipe's bytes that is kept in memory. */
typedef struct wfx_held {
    int64_t at;
    size_t bytes;
    unsigned char *data;
} wfx_held;

typedef struct wfx_source {
    int fd;
    int error; /* the first errno */
    bool piped;
    int64_t length; /* WFX_UNKNOWN_BYTES for a pipe */

    /* A pipe: how much has come, and what came before and after the samples. While `holding` points
     * to one of those, reads add to it. */
    int64_t arrived;
    wfx_held head, trailer, *holding;

    struct {
        int64_t start, length, position;
        int64_t patch_at; /* where it shows `patch` in place of the file */
        size_t patch_bytes;
        unsigned char patch[8];
    } window;
} wfx_source;

/* Opens a path, or standard input for "-". Close it even on failure.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT. */
wfx_status wfx_source_open(wfx_source *source, const char *path, const char *name, wfx_error *err);

/* Takes over the reading end of a pipe. */
void wfx_source_adopt_pipe(wfx_source *source, int fd);

/* Returns the bytes read, which are fewer at the end, and where a pipe has moved on. */
size_t wfx_source_read(wfx_source *source, int64_t at, void *to, size_t bytes);

/* Holds what is read of a pipe from now on. */
void wfx_source_hold_trailer(wfx_source *source);

/* Copies a pipe, of which only the head has been read, to a nameless file in TMPDIR, and reads that
 * from then on. Errors: WFX_ERR_FILE. */
wfx_status wfx_source_save(wfx_source *source, const char *name, wfx_error *err);

/* Reports the first read that failed. Errors: WFX_ERR_FILE. */
wfx_status wfx_source_check(const wfx_source *source, const char *name, wfx_error *err);

/* Reads the window, with a source as the user data. */
extern const SF_VIRTUAL_IO wfx_source_io;

void wfx_source_set_window(wfx_source *source, int64_t start, int64_t length);

/* Opens these bytes with libsndfile. Errors: WFX_ERR_FILE, WFX_ERR_CONTENT. */
wfx_status wfx_source_decode(wfx_source *source, const char *name, int64_t start, int64_t length,
                             SF_INFO *format, SNDFILE **out, wfx_error *err);

void wfx_source_close(wfx_source *source);

#endif

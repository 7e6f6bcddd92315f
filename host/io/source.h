/* Where a sound file's bytes come from: a file, or a pipe whose start is held so that it can be
 * read more than once. libsndfile reads a window of it. */
#ifndef WFX_IO_SOURCE_H
#define WFX_IO_SOURCE_H

#include <sndfile.h>
#include <stdbool.h>

#include <warpfx/status.h>

#define WFX_UNKNOWN_BYTES INT64_MAX

typedef struct wfx_source {
    int fd;
    int error; /* the first errno */
    bool piped;
    int64_t origin; /* of the sound in the file, which standard input may be partway through */
    int64_t length; /* WFX_UNKNOWN_BYTES for a pipe */

    /* A pipe: how much has come, and the first of it. Reads add to those while `holding`. */
    int64_t arrived;
    unsigned char *held;
    size_t held_bytes;
    bool holding;

    struct {
        int64_t start, length, position;
        int64_t patch_at; /* where it shows `patch` in place of the file; 0 for nowhere */
        unsigned char patch[8];
    } window;
} wfx_source;

/* Opens a path, or standard input for "-". Close it even on failure.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT. */
wfx_status wfx_source_open(wfx_source *source, const char *path, const char *name, wfx_error *err);

/* Returns the bytes read, which are fewer at the end, and where a pipe has moved on. */
size_t wfx_source_read(wfx_source *source, int64_t at, void *to, size_t bytes);

/* Holds all that is left of a pipe, which gives it a length. False if that is too much. */
bool wfx_source_hold_all(wfx_source *source);

/* Has libsndfile decode these bytes. Errors: WFX_ERR_CONTENT. */
wfx_status wfx_source_decode(wfx_source *source, const char *name, int64_t start, int64_t length,
                             SF_INFO *format, SNDFILE **out, wfx_error *err);

void wfx_source_close(wfx_source *source);

#endif

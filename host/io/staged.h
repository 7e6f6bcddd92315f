/* A file that is written out of sight, and takes the place of its target only once it is whole.
 * A function that returns an int returns 0 or an errno. */
#ifndef WFX_IO_STAGED_H
#define WFX_IO_STAGED_H

#include <limits.h>
#include <sys/types.h>

typedef struct wfx_staged {
    int fd; /* for reading and writing; -1 once it is closed */
    char target[PATH_MAX];
    char folder[PATH_MAX];
    char aside[PATH_MAX + 32]; /* empty while the file has no name */
} wfx_staged;

/* Follows symbolic links, and takes on the owner and mode of a file that it will replace. Release
 * it with wfx_staged_close(), even after a failure. */
int wfx_staged_open(wfx_staged *file, const char *path);

/* Cuts the file to this length, closes it and moves it into place. */
int wfx_staged_commit(wfx_staged *file, off_t bytes);

/* Discards a file that was not committed. */
void wfx_staged_close(wfx_staged *file);

#endif

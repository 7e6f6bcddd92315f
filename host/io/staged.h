/* A file that is written under no name or a hidden one, and replaces its target only once it is
 * complete. A function that returns an int returns 0 or an errno. */
#ifndef WFX_IO_STAGED_H
#define WFX_IO_STAGED_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct wfx_staged {
    int fd; /* for reading and writing; -1 once it is closed */
    bool published;
    char target[PATH_MAX];
    char folder[PATH_MAX];
    char hidden_name[PATH_MAX + 32]; /* its hidden name, if it has one */
    char by_descriptor[32];
} wfx_staged;

/* Follows symbolic links, and takes on the owner and mode of a file that it will replace. Release
 * it with wfx_staged_close(), even after a failure. */
int wfx_staged_open(wfx_staged *file, const char *path);

/* Whether writing to these paths would write one file, which need not exist yet. */
bool wfx_staged_same_target(const char *a, const char *b);

/* Where the file can be opened again, until it is published. */
const char *wfx_staged_path(const wfx_staged *file);

/* Moves the file into place, and leaves it open. It is on disk before it replaces another; unless
 * it may, that is EEXIST. */
int wfx_staged_publish(wfx_staged *file, bool may_replace);

/* Waits until the file and its name are on disk. [any thread] */
int wfx_staged_sync(const wfx_staged *file);

/* Discards a file that was not published. */
void wfx_staged_close(wfx_staged *file);

/* TMPDIR, or its default. */
const char *wfx_temporary_folder(void);

/* Opens a file there that has no name. Returns -1 and sets errno on failure. */
int wfx_temporary_open(void);

#endif

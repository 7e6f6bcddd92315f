/* Paths, as a batch joins, checks and creates them. */
#ifndef WFX_BATCH_FILENAME_H
#define WFX_BATCH_FILENAME_H

#include <fts.h>
#include <limits.h>
#include <stdbool.h>

#include <warpfx/status.h>

/* A path that is cut to fit is still too long for the system, so it is never taken for another. */
typedef struct wfx_filename {
    char text[PATH_MAX + 1];
} wfx_filename;

wfx_filename wfx_filename_join(const char *folder, const char *name);

/* Drops "." and repeated slashes. False unless the path is relative, has no "..", and ends in a
 * name. */
bool wfx_filename_confine(const char *path, wfx_filename *out);

/* Walks a file or a folder in the order of its names, through links. On failure, returns NULL and
 * sets errno. */
FTS *wfx_filename_walk(const char *path);

/* Creates the folders that lead to a file. Errors: WFX_ERR_FILE. */
wfx_status wfx_filename_make_folders(const char *file, wfx_error *err);

/* WFX_ERR_FILE, for an errno. */
wfx_status wfx_filename_unreadable(const char *path, int error, wfx_error *err);

#endif

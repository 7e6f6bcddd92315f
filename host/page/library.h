/* The folders that the user has named for the page: the only ones that it lists, reads or writes.
 */
#ifndef WFX_PAGE_LIBRARY_H
#define WFX_PAGE_LIBRARY_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#include "host/graph/phrase.h"

enum { WFX_MOST_LISTED = 20000 }; /* files and folders */

typedef struct wfx_library {
    char **folders; /* with no links in them, and a slash at the end */
    size_t count;
} wfx_library;

/* Release it with wfx_library_release(), even after a failure.
 * Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_library_open(const char *const *folders, size_t count, wfx_library *out,
                            wfx_error *err);
void wfx_library_release(wfx_library *library);

/* Whether a path leads, through any links, to a plain file of the library that is not hidden. */
bool wfx_library_holds(const wfx_library *library, const char *path);

/* The real path of a file that is named within one folder, or within any for SIZE_MAX. The message
 * does not tell whether a file outside exists. Errors: WFX_ERR_FILE. */
wfx_status wfx_library_find(const wfx_library *library, size_t folder, const char *name,
                            char path[static PATH_MAX], wfx_error *err);

/* A file's name within the library, or else its own. */
wfx_phrase wfx_library_name(const wfx_library *library, const char *path);

/* A message, with the library's folders left out of any paths in it. */
wfx_error wfx_library_shorten(const wfx_library *library, const char *message);

typedef void wfx_library_visitor(void *context, size_t folder, const char *name);

/* Visits each file in order. False if there are too many, and some are left out. */
bool wfx_library_list(const wfx_library *library, wfx_library_visitor *visit, void *context);

/* The path at which to write a file of this name and extension in the first folder. Whatever is
 * there now is a plain file, and no link. Errors: WFX_ERR_ARGUMENT, WFX_ERR_FILE. */
wfx_status wfx_library_place(const wfx_library *library, const char *name, const char *extension,
                             char path[static PATH_MAX], wfx_error *err);

#endif

/* Paths as users write them, and the folders that they lead through. */
#ifndef WFX_BASE_FOLDERS_H
#define WFX_BASE_FOLDERS_H

#include <limits.h>
#include <stdbool.h>

/* What goes before *path: the home folder in place of the ~ of ~/, which is then skipped; `folder`
 * if it is relative; and otherwise "". `folder` is empty or ends in a slash. */
const char *wfx_path_base(const char **path, const char *folder);

/* Takes the next folder off a list that colons separate, or returns false. Empty items are passed
 * over, and *list may be NULL. */
bool wfx_next_folder(const char **list, char folder[static PATH_MAX]);

/* Makes the folders that a file is about to be written in, as another process may be doing too.
 * Returns 0, or an errno with `path` cut short to end at the culprit. */
int wfx_make_parents(char *path);

#endif

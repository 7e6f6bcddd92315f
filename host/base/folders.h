/* Paths as users write them, and the folders that they lead through. */
#ifndef WFX_BASE_FOLDERS_H
#define WFX_BASE_FOLDERS_H

#include <limits.h>
#include <stdbool.h>

/* What goes before *path: the home folder in place of the ~ of ~/, which is then skipped; `folder`
 * if it is relative; and otherwise "". `folder` is empty or ends in a slash. */
const char *wfx_path_base(const char **path, const char *folder);

/* Takes the next folder off a list that colons separate, with the home folder in place of the ~ of
 * ~/, or returns false. Items that are empty or too long are skipped. *list may be NULL. */
bool wfx_next_folder(const char **list, char folder[static PATH_MAX]);

/* The folder that an XDG variable names, or else `usual`; either may begin with ~/. By the XDG
 * rules a relative one is ignored, so this is false for a user with no home. */
bool wfx_xdg_folder(const char *variable, const char *usual, char folder[static PATH_MAX]);

/* Creates the parent folders of a file, as another process may be doing too. Returns 0, or an errno
 * with `path` cut short to the folder that failed. */
int wfx_make_parents(char *path);

#endif

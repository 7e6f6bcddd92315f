/* Making the folders that a file is about to be written in. */
#ifndef WFX_BASE_FOLDERS_H
#define WFX_BASE_FOLDERS_H

/* Returns 0, or an errno with `path` cut short to end at the culprit. Another process may be
 * creating the same folders. */
int wfx_make_parents(char *path);

#endif

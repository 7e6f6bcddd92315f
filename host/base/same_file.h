/* Tells whether different paths lead to the same file. */
#ifndef WFX_BASE_SAME_FILE_H
#define WFX_BASE_SAME_FILE_H

#include <stdbool.h>
#include <sys/stat.h>

static inline bool wfx_path_leads_to(const char *path, const struct stat *file)
{
    struct stat found;
    return stat(path, &found) == 0 && found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

#endif

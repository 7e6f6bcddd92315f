#include "host/base/folders.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *wfx_path_base(const char **path, const char *folder)
{
    const char *home = getenv("HOME");
    if (home && !strncmp(*path, "~/", 2)) {
        ++*path;
        return home;
    }
    return **path == '/' || !**path ? "" : folder;
}

bool wfx_next_folder(const char **list, char folder[static PATH_MAX])
{
    const char *start = *list ? *list + strspn(*list, ":") : "";
    const size_t length = strcspn(start, ":");
    snprintf(folder, PATH_MAX, "%.*s", (int)length, start);
    *list = start + length;
    return length > 0;
}

int wfx_make_parents(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash || slash == path)
        return 0;
    *slash = '\0';
    int error = mkdir(path, 0777) == 0 ? 0 : errno;
    if (error == ENOENT && (error = wfx_make_parents(path)) == 0)
        error = mkdir(path, 0777) == 0 ? 0 : errno;
    if (error && error != EEXIST)
        return error;
    *slash = '/';
    return 0;
}

#include "host/base/folders.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *wfx_path_base(const char **path, const char *folder)
{
    const char *home = getenv("HOME");
    if (home && *home && !strncmp(*path, "~/", 2)) {
        ++*path;
        return home;
    }
    return **path == '/' || !**path ? "" : folder;
}

/* False if the path is too long. */
static bool expand(const char *written, size_t length, char folder[static PATH_MAX])
{
    const char *rest = written, *home = wfx_path_base(&rest, "");
    const int rest_length = (int)(written + length - rest);
    return snprintf(folder, PATH_MAX, "%s%.*s", home, rest_length, rest) < PATH_MAX;
}

bool wfx_next_folder(const char **list, char folder[static PATH_MAX])
{
    while (*list && **list) {
        const char *item = *list;
        const size_t length = strcspn(item, ":");
        *list += length + strspn(item + length, ":");
        if (length > 0 && expand(item, length, folder))
            return true;
    }
    return false;
}

bool wfx_xdg_folder(const char *variable, const char *usual, char folder[static PATH_MAX])
{
    const char *named = getenv(variable);
    return (named && expand(named, strlen(named), folder) && *folder == '/') ||
           (expand(usual, strlen(usual), folder) && *folder == '/');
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

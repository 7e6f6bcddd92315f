#include "host/base/folders.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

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

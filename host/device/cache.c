#include "host/device/cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "host/base/folders.h"

/* Entries expire, as another program may have been using the GPU when it was timed. */
enum { KEEP_SECONDS = 7 * 24 * 3600 };

/* False if the user has no cache. By the XDG rules, a relative XDG_CACHE_HOME is ignored. */
static bool find_path(wfx_backend backend, const wfx_device_info *info, const char *folder,
                      char path[PATH_MAX])
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-";
    char name[NAME_MAX];
    snprintf(name, sizeof name, "%s-%.128s-%u-%s-" WFX_VERSION, wfx_backend_names[backend],
             info->name, info->compute_units, info->driver);
    for (char *c = name; *c; c++)
        if (!strchr(plain, *c))
            *c = '_';

    char cache[PATH_MAX];
    return wfx_xdg_folder("XDG_CACHE_HOME", "~/.cache", cache) &&
           snprintf(path, PATH_MAX, "%s/warpfx/%s/%s", cache, folder, name) < PATH_MAX;
}

bool wfx_device_cache_read(wfx_backend backend, const wfx_device_info *info, const char *folder,
                           char *text, size_t bytes)
{
    char path[PATH_MAX];
    const int fd =
        find_path(backend, info, folder, path) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    struct stat file;
    memset(text, 0, bytes);
    const bool recent = fstat(fd, &file) == 0 && labs(time(NULL) - file.st_mtime) < KEEP_SECONDS;
    const bool known = recent && read(fd, text, bytes - 1) > 0;
    close(fd);
    return known;
}

/* Runs that race each rename a whole file of their own, and the last one stays. */
void wfx_device_cache_write(wfx_backend backend, const wfx_device_info *info, const char *folder,
                            const char *text)
{
    char path[PATH_MAX], draft[PATH_MAX + sizeof ".XXXXXX"];
    if (!find_path(backend, info, folder, path) || wfx_make_parents(path) != 0)
        return;
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    const int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return;

    const bool whole = dprintf(fd, "%s", text) > 0;
    if (close(fd) != 0 || !whole || rename(draft, path) != 0)
        unlink(draft);
}

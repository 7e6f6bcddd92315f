#include "host/control/watch.h"

#include <errno.h>
#include <stdalign.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "host/control/timer.h"

enum { REST_MS = 50, EVENT_BYTES = 4096 };

/* It is the folder that is watched, since many editors save by replacing the file. */
static bool add_hop(wfx_watch *watch, const char *folder, const char *name)
{
    wfx_watch_hop *hop = &watch->hops[watch->hop_count];
    hop->folder = inotify_add_watch(watch->inotify, folder,
                                    IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE);
    if (hop->folder < 0)
        return false;
    snprintf(hop->name, sizeof hop->name, "%s", name);
    watch->hop_count++;
    return true;
}

static bool add_hops(wfx_watch *watch, const char *path)
{
    char folder[PATH_MAX], target[PATH_MAX] = "", next[2 * PATH_MAX];
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    if (!add_hop(watch, folder, name))
        return false;
    if (watch->hop_count == WFX_WATCH_HOPS || readlink(path, target, sizeof target - 1) < 0)
        return true;
    snprintf(next, sizeof next, "%.*s%s", *target == '/' ? 0 : (int)(name - path), path, target);
    return add_hops(watch, next);
}

/* A NULL name stands for any. */
static bool is_watched(const wfx_watch *watch, int folder, const char *name)
{
    for (size_t i = 0; i < watch->hop_count; i++)
        if (watch->hops[i].folder == folder && (!name || !strcmp(watch->hops[i].name, name)))
            return true;
    return false;
}

wfx_status wfx_watch_follow(wfx_watch *watch, const char *path, wfx_error *err)
{
    const wfx_watch before = *watch;
    memmove(watch->path, path, strnlen(path, PATH_MAX - 1) + 1);
    watch->hop_count = 0;

    /* A pipe or a terminal cannot be read a second time. */
    struct stat file;
    const bool is_stream = stat(path, &file) == 0 && !S_ISREG(file.st_mode);
    wfx_status status = WFX_OK;
    if (!*path)
        wfx_timer_set(watch->timer, 0);
    else if (!is_stream && !add_hops(watch, path))
        status = wfx_fail(err, WFX_ERR_FILE, "%s: saving it will not reload it: %s", path,
                          errno == ENOSPC || errno == EBADF
                              ? "inotify has run out; raise the limits in /proc/sys/fs/inotify"
                              : strerror(errno));

    /* Only now, so that no save slips through between the old watches and the new. */
    for (size_t i = 0; i < before.hop_count; i++)
        if (!is_watched(watch, before.hops[i].folder, NULL))
            inotify_rm_watch(watch->inotify, before.hops[i].folder);
    return status;
}

static void handle_event(const wfx_watch *watch, const struct inotify_event *event)
{
    const bool lost = event->mask & IN_Q_OVERFLOW;
    if (!lost && !(event->len && is_watched(watch, event->wd, event->name)))
        return;
    /* Half a preset can be a valid one, and a loud one, so a file that is being written counts
     * only once it is closed. A link is whole from its creation. */
    struct stat file;
    const bool unfinished =
        event->mask & IN_MODIFY ||
        (event->mask & IN_CREATE && (stat(watch->path, &file) != 0 || file.st_size == 0));
    wfx_timer_set(watch->timer, unfinished ? 0 : REST_MS);
}

bool wfx_watch_saved(wfx_watch *watch)
{
    alignas(struct inotify_event) char events[EVENT_BYTES];
    for (ssize_t bytes; (bytes = read(watch->inotify, events, sizeof events)) > 0;) {
        for (const char *cursor = events; cursor < events + bytes;) {
            const struct inotify_event *event = (const struct inotify_event *)cursor;
            handle_event(watch, event);
            cursor += sizeof *event + event->len;
        }
    }
    return wfx_timer_expired(watch->timer);
}

#include "host/control/watch.h"

#include <errno.h>
#include <limits.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "host/control/events.h"

enum { REST_MS = 50, EVENT_BYTES = 4096, MAX_HOPS = 8 };

/* One name on the way to a file: a symbolic link, or the file itself. */
typedef struct hop {
    int folder; /* inotify's watch descriptor */
    char name[NAME_MAX + 1];
} hop;

typedef struct file {
    int timer;
    char path[PATH_MAX];
    hop hops[MAX_HOPS];
    size_t hop_count;
} file;

struct wfx_watch {
    int epoll;
    int inotify; /* instances are limited, so one is shared, and opened only when needed */
    size_t count;
    file files[];
};

wfx_watch *wfx_watch_open(size_t count, int epoll)
{
    wfx_watch *watch = calloc(1, sizeof *watch + count * sizeof(file));
    if (!watch)
        return NULL;
    watch->epoll = epoll;
    watch->inotify = -1;
    while (watch->count < count) {
        const int timer = watch->files[watch->count++].timer = wfx_timer_open();
        if (!wfx_epoll_add(epoll, timer)) {
            wfx_watch_close(watch);
            return NULL;
        }
    }
    return watch;
}

/* It is the folder that is watched, since many editors save by replacing the file. */
static bool add_hop(int inotify, file *self, const char *folder, const char *name)
{
    hop *added = &self->hops[self->hop_count];
    added->folder =
        inotify_add_watch(inotify, folder, IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE);
    if (added->folder < 0)
        return false;
    snprintf(added->name, sizeof added->name, "%s", name);
    self->hop_count++;
    return true;
}

static bool add_hops(int inotify, file *self, const char *path)
{
    char folder[PATH_MAX], target[PATH_MAX] = "", next[2 * PATH_MAX];
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    if (!add_hop(inotify, self, folder, name))
        return false;
    if (self->hop_count == MAX_HOPS || readlink(path, target, sizeof target - 1) < 0)
        return true;
    snprintf(next, sizeof next, "%.*s%s", *target == '/' ? 0 : (int)(name - path), path, target);
    return add_hops(inotify, self, next);
}

/* A NULL name stands for any. */
static bool is_watched(const file *self, int folder, const char *name)
{
    for (size_t i = 0; i < self->hop_count; i++)
        if (self->hops[i].folder == folder && (!name || !strcmp(self->hops[i].name, name)))
            return true;
    return false;
}

static void drop_unless_used(const wfx_watch *watch, int folder)
{
    for (size_t i = 0; i < watch->count; i++)
        if (is_watched(&watch->files[i], folder, NULL))
            return;
    inotify_rm_watch(watch->inotify, folder);
}

wfx_status wfx_watch_follow(wfx_watch *watch, size_t index, const char *path, wfx_error *err)
{
    file *self = &watch->files[index];
    const file before = *self;
    snprintf(self->path, sizeof self->path, "%s", path);
    self->hop_count = 0;
    if (*path && watch->inotify < 0)
        wfx_epoll_add(watch->epoll, watch->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC));

    /* A pipe or a terminal cannot be read a second time. */
    struct stat found;
    const bool is_stream = stat(path, &found) == 0 && !S_ISREG(found.st_mode);
    wfx_status status = WFX_OK;
    if (!*path)
        wfx_timer_set(self->timer, 0);
    else if (!is_stream && !add_hops(watch->inotify, self, path))
        status =
            wfx_fail(err, WFX_ERR_FILE, "%s: will not be reloaded when it is saved: %s", path,
                     errno == ENOSPC || errno == EBADF
                         ? "too many files are watched; raise the limits in /proc/sys/fs/inotify"
                         : strerror(errno));

    /* The old watches are removed only after the new ones exist, so that no save is missed. */
    for (size_t i = 0; i < before.hop_count; i++)
        drop_unless_used(watch, before.hops[i].folder);
    return status;
}

static void handle_event(const file *self, const struct inotify_event *event)
{
    const bool lost = event->mask & IN_Q_OVERFLOW && self->hop_count;
    if (!lost && !(event->len && is_watched(self, event->wd, event->name)))
        return;
    /* Half a preset can be a valid one, and a loud one, so a file that is being written counts
     * only once it is closed. A symbolic link counts as soon as it is created. */
    struct stat found;
    const bool unfinished =
        event->mask & IN_MODIFY ||
        (event->mask & IN_CREATE && (stat(self->path, &found) != 0 || found.st_size == 0));
    wfx_timer_set(self->timer, unfinished ? 0 : REST_MS);
}

static void read_events(const wfx_watch *watch)
{
    alignas(struct inotify_event) char events[EVENT_BYTES];
    for (ssize_t bytes; (bytes = read(watch->inotify, events, sizeof events)) > 0;) {
        for (const char *cursor = events; cursor < events + bytes;) {
            const struct inotify_event *event = (const struct inotify_event *)cursor;
            for (size_t i = 0; i < watch->count; i++)
                handle_event(&watch->files[i], event);
            cursor += sizeof *event + event->len;
        }
    }
}

bool wfx_watch_saved(wfx_watch *watch, size_t *index)
{
    read_events(watch);
    for (*index = 0; *index < watch->count; ++*index)
        if (wfx_timer_expired(watch->files[*index].timer))
            return true;
    return false;
}

void wfx_watch_dismiss(wfx_watch *watch, size_t index)
{
    read_events(watch);
    wfx_timer_set(watch->files[index].timer, 0);
}

void wfx_watch_close(wfx_watch *watch)
{
    if (!watch)
        return;
    for (size_t i = 0; i < watch->count; i++)
        if (watch->files[i].timer >= 0)
            close(watch->files[i].timer);
    if (watch->inotify >= 0)
        close(watch->inotify);
    free(watch);
}

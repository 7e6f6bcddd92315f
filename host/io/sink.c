#include "host/io/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    WRITE_ALIGNMENT_BYTES = 64 << 10,
    MAX_SYMLINKS = 40,
};

struct wfx_sink {
    const char *name;
    bool stream;
    int fd;
    int error; /* the first errno */
    sf_count_t position, length;
    char target[PATH_MAX];
    char folder[PATH_MAX];
    char aside[PATH_MAX + 32]; /* empty while the file has no name */

    /* A file's bytes since the last aligned offset, which are not yet written. */
    sf_count_t held_at;
    size_t held_bytes;
    unsigned char held[WRITE_ALIGNMENT_BYTES];
};

/* Writes what is held and then `more`, in one call if it can. */
static void flush(wfx_sink *sink, const void *more, size_t more_bytes)
{
    const size_t held = sink->held_bytes, total = held + more_bytes;
    for (size_t done = 0; done < total && !sink->error;) {
        const size_t of_held = done < held ? done : held, of_more = done - of_held;
        const struct iovec rest[] = {{sink->held + of_held, held - of_held},
                                     {(char *)more + of_more, more_bytes - of_more}};
        const ssize_t sent = sink->stream ? writev(sink->fd, rest, 2)
                                          : pwritev(sink->fd, rest, 2, sink->held_at + (off_t)done);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EINTR)
            sink->error = errno;
    }
    sink->held_at += (sf_count_t)total;
    sink->held_bytes = 0;
}

/* A header leaves every chunk of samples unaligned. Writing from one aligned offset to another
 * lets the page cache use a few large pages, which is about a fifth cheaper. */
static void write_aligned(wfx_sink *sink, const char *from, size_t bytes)
{
    if (sink->held_at + (sf_count_t)sink->held_bytes != sink->position) {
        flush(sink, "", 0);
        sink->held_at = sink->position;
    }
    const size_t past_boundary = ((size_t)sink->position + bytes) % WRITE_ALIGNMENT_BYTES;
    const size_t now = bytes > past_boundary ? bytes - past_boundary : 0;
    if (now)
        flush(sink, from, now);
    memcpy(sink->held + sink->held_bytes, from + now, bytes - now);
    sink->held_bytes += bytes - now;
}

void wfx_sink_write(wfx_sink *sink, const void *from, size_t bytes)
{
    if (sink->stream)
        flush(sink, from, bytes);
    else
        write_aligned(sink, from, bytes);
    sink->position += (sf_count_t)bytes;
    if (sink->length < sink->position)
        sink->length = sink->position;
}

void wfx_sink_rewind(wfx_sink *sink)
{
    sink->position = 0;
}

/* Success is claimed regardless, since not every encoder survives a failure. */
static sf_count_t sink_write(const void *from, sf_count_t bytes, void *context)
{
    wfx_sink_write(context, from, (size_t)bytes);
    return bytes;
}

static sf_count_t sink_read(void *to, sf_count_t bytes, void *context)
{
    wfx_sink *sink = context;
    flush(sink, "", 0);
    const ssize_t got = pread(sink->fd, to, (size_t)bytes, sink->position);
    if (got < 0)
        return 0;
    sink->position += got;
    return got;
}

static sf_count_t sink_seek(sf_count_t offset, int whence, void *context)
{
    wfx_sink *sink = context;
    const sf_count_t origin = whence == SEEK_CUR   ? sink->position
                              : whence == SEEK_END ? sink->length
                                                   : 0;
    return sink->position = origin + offset;
}

static sf_count_t sink_tell(void *context)
{
    return ((wfx_sink *)context)->position;
}

static sf_count_t sink_length(void *context)
{
    return ((wfx_sink *)context)->length;
}

const SF_VIRTUAL_IO wfx_sink_io = {sink_length, sink_seek, sink_read, sink_write, sink_tell};

static const char *cure_for(int error)
{
    switch (error) {
    case ENOSPC:
    case EDQUOT:
        return "free some space, or write elsewhere";
    case EFBIG:
        return "raise the file size limit (ulimit -f), or write to another file system";
    case EPIPE:
        return "the program reading it has stopped";
    case ENOENT:
        return "create its folder first";
    case EISDIR:
        return "name a file in it";
    case EACCES:
    case EPERM:
        return "check the permissions of the file and its folder";
    default:
        return "write elsewhere";
    }
}

wfx_status wfx_sink_check(const wfx_sink *sink, wfx_error *err)
{
    if (!sink->error)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_FILE, "%s: cannot write: %s; %s", sink->name,
                    strerror(sink->error), cure_for(sink->error));
}

/* From here on, a function that returns an int returns 0 or an errno. */

/* Finds the file that a path leads to. Unlike with realpath(), it need not exist yet. */
static int find_target(wfx_sink *sink, const char *path)
{
    int length = snprintf(sink->target, PATH_MAX, "%s", path);
    for (int hops = 0; hops < MAX_SYMLINKS; hops++) {
        if (length >= PATH_MAX)
            return ENAMETOOLONG;
        char text[PATH_MAX];
        memcpy(text, sink->target, PATH_MAX);
        snprintf(sink->folder, PATH_MAX, "%s", dirname(text));

        const ssize_t link_length = readlink(sink->target, text, PATH_MAX - 1);
        if (link_length < 0)
            return errno == EINVAL || errno == ENOENT ? 0 : errno;
        text[link_length] = '\0';
        length = text[0] == '/' ? snprintf(sink->target, PATH_MAX, "%s", text)
                                : snprintf(sink->target, PATH_MAX, "%s/%s", sink->folder, text);
    }
    return ELOOP;
}

static void name_descriptor(const wfx_sink *sink, char path[static 32])
{
    snprintf(path, 32, "/proc/self/fd/%d", sink->fd);
}

/* Gives the file a hidden name beside its target, creating it if it is not open yet. */
static int put_aside(wfx_sink *sink)
{
    unsigned long long random;
    if (getentropy(&random, sizeof random) != 0)
        return errno;
    snprintf(sink->aside, sizeof sink->aside, "%s/.warpfx-%016llx", sink->folder, random);

    char self[32];
    name_descriptor(sink, self);
    const int result =
        sink->fd >= 0 ? linkat(AT_FDCWD, self, AT_FDCWD, sink->aside, AT_SYMLINK_FOLLOW)
                      : (sink->fd = open(sink->aside, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
    if (result >= 0)
        return 0;
    sink->aside[0] = '\0';
    return errno;
}

/* A file with no name leaves nothing behind, however the process ends. Naming it needs /proc. */
static bool open_nameless(wfx_sink *sink)
{
    if (access("/proc/self/fd", F_OK) == 0)
        sink->fd = open(sink->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    return sink->fd >= 0;
}

static int open_file(wfx_sink *sink, const char *path)
{
    int error = find_target(sink, path);
    if (error)
        return error;
    struct stat old;
    const bool replaces = stat(sink->target, &old) == 0;
    if (replaces && S_ISDIR(old.st_mode))
        return EISDIR;
    /* Renaming would replace even a write-protected file. */
    if (replaces && access(sink->target, W_OK) != 0)
        return errno;

    if (!open_nameless(sink))
        error = put_aside(sink);
    if (!error && replaces) {
        /* As far as the user and the file system allow. */
        (void)!fchown(sink->fd, (uid_t)-1, old.st_gid);
        (void)!fchown(sink->fd, old.st_uid, (gid_t)-1);
        fchmod(sink->fd, old.st_mode & 0777);
    }
    return error;
}

static int open_stream(wfx_sink *sink, const char *path)
{
    sink->stream = true;
    sink->fd = strcmp(path, "-") ? open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC)
                                 : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    return sink->fd < 0 ? errno : 0;
}

bool wfx_sink_is_stream(const char *path)
{
    struct stat file;
    return !strcmp(path, "-") ||
           (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode));
}

wfx_status wfx_sink_open(const char *path, const char *name, wfx_sink **out, wfx_error *err)
{
    *out = NULL;
    wfx_sink *sink = calloc(1, sizeof *sink);
    if (!sink)
        return wfx_out_of_memory(err);
    sink->name = name;
    sink->fd = -1;
    sink->error = wfx_sink_is_stream(path) ? open_stream(sink, path) : open_file(sink, path);

    wfx_status status = wfx_sink_check(sink, err);
    if (status == WFX_OK && isatty(sink->fd))
        status = wfx_fail(err, WFX_ERR_FILE, "%s: is a terminal; pipe it, or name a file", name);
    if (status == WFX_OK)
        *out = sink;
    else
        wfx_sink_close(sink);
    return status;
}

void wfx_sink_reserve(wfx_sink *sink, uint64_t bytes)
{
    if (!sink->stream)
        fallocate(sink->fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes);
}

static int move_into_place(wfx_sink *sink)
{
    /* Returns whatever was reserved and not used. */
    if (ftruncate(sink->fd, sink->length) != 0)
        return errno;
    const int error = sink->aside[0] ? 0 : put_aside(sink);
    if (error)
        return error;

    /* A network file system may report a failed write only on closing. */
    const int fd = sink->fd;
    sink->fd = -1;
    if (close(fd) != 0 || rename(sink->aside, sink->target) != 0)
        return errno;
    sink->aside[0] = '\0';
    return 0;
}

wfx_status wfx_sink_commit(wfx_sink *sink, wfx_error *err)
{
    flush(sink, "", 0);
    if (!sink->stream && !sink->error)
        sink->error = move_into_place(sink);
    return wfx_sink_check(sink, err);
}

wfx_status wfx_sink_detach(wfx_sink *sink, int *fd, wfx_error *err)
{
    flush(sink, "", 0);
    if (sink->error)
        return wfx_sink_check(sink, err);
    *fd = sink->fd;
    sink->fd = -1;
    return WFX_OK;
}

void wfx_sink_close(wfx_sink *sink)
{
    if (!sink)
        return;
    if (sink->fd >= 0)
        close(sink->fd);
    if (sink->aside[0])
        unlink(sink->aside);
    free(sink);
}

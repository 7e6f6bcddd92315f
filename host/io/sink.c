#include "host/io/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "host/io/staged.h"

enum { WRITE_ALIGNMENT_BYTES = 64 << 10 };

struct wfx_sink {
    const char *name;
    bool stream;
    wfx_staged file; /* for a stream, only its descriptor is set */
    int error;       /* the first errno */
    sf_count_t position, length, published_length;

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
        const ssize_t sent = sink->stream
                                 ? writev(sink->file.fd, rest, 2)
                                 : pwritev(sink->file.fd, rest, 2, sink->held_at + (off_t)done);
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

int64_t wfx_sink_seek(wfx_sink *sink, int64_t position)
{
    const int64_t before = sink->position;
    sink->position = position;
    return before;
}

int wfx_sink_flush(wfx_sink *sink)
{
    flush(sink, "", 0);
    return sink->file.fd;
}

void wfx_sink_resume(wfx_sink *sink, int error)
{
    sink->position = sink->length = lseek(sink->file.fd, 0, SEEK_END);
    if (!sink->error)
        sink->error = error;
}

void wfx_sink_truncate(wfx_sink *sink, int64_t bytes)
{
    flush(sink, "", 0);
    if (!sink->stream && !sink->error && ftruncate(sink->file.fd, bytes) != 0)
        sink->error = errno;
    sink->position = sink->length = bytes;
}

int64_t wfx_sink_length(const wfx_sink *sink)
{
    return sink->length;
}

const char *wfx_sink_path(const wfx_sink *sink)
{
    return wfx_staged_path(&sink->file);
}

/* It always reports success, since not every encoder survives a failed write. */
static sf_count_t sink_write(const void *from, sf_count_t bytes, void *context)
{
    wfx_sink_write(context, from, (size_t)bytes);
    return bytes;
}

static sf_count_t sink_read(void *to, sf_count_t bytes, void *context)
{
    wfx_sink *sink = context;
    flush(sink, "", 0);
    const ssize_t got = pread(sink->file.fd, to, (size_t)bytes, sink->position);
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

static const char *advice_for(int error)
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
    case EEXIST:
        return "choose another name, or add option 'replace'";
    case EISDIR:
        return "name a file in it";
    case EACCES:
    case EPERM:
        return "check the permissions of the file and its folder";
    default:
        return "write elsewhere";
    }
}

static wfx_status report(const wfx_sink *sink, int error, wfx_error *err)
{
    if (!error)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_FILE, "%s: cannot write: %s; %s", sink->name, strerror(error),
                    advice_for(error));
}

wfx_status wfx_sink_check(const wfx_sink *sink, wfx_error *err)
{
    return report(sink, sink->error, err);
}

wfx_status wfx_sink_read(wfx_sink *sink, void *to, size_t bytes, wfx_error *err)
{
    if (sink_read(to, (sf_count_t)bytes, sink) != (sf_count_t)bytes && !sink->error)
        sink->error = EIO;
    return wfx_sink_check(sink, err);
}

/* Returns 0 or an errno. */
static int open_stream(wfx_sink *sink, const char *path)
{
    sink->stream = true;
    sink->file.fd = strcmp(path, "-") ? open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC)
                                      : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    return sink->file.fd < 0 ? errno : 0;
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
    if (!path)
        sink->error = (sink->file.fd = wfx_temporary_open()) < 0 ? errno : 0;
    else if (wfx_sink_is_stream(path))
        sink->error = open_stream(sink, path);
    else
        sink->error = wfx_staged_open(&sink->file, path);

    wfx_status status = wfx_sink_check(sink, err);
    if (status == WFX_OK && isatty(sink->file.fd))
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
        fallocate(sink->file.fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes);
}

wfx_status wfx_sink_publish(wfx_sink *sink, bool may_replace, wfx_error *err)
{
    flush(sink, "", 0);
    if (!sink->stream && !sink->error && !sink->file.published)
        sink->error = wfx_staged_publish(&sink->file, may_replace);
    if (!sink->error)
        sink->published_length = sink->length;
    return wfx_sink_check(sink, err);
}

wfx_status wfx_sink_sync(const wfx_sink *sink, wfx_error *err)
{
    return report(sink, sink->stream ? 0 : wfx_staged_sync(&sink->file), err);
}

wfx_status wfx_sink_detach(wfx_sink *sink, int *fd, wfx_error *err)
{
    flush(sink, "", 0);
    if (sink->error)
        return wfx_sink_check(sink, err);
    *fd = sink->file.fd;
    sink->file.fd = -1;
    return WFX_OK;
}

void wfx_sink_close(wfx_sink *sink)
{
    if (!sink)
        return;
    if (sink->error && sink->file.published)
        (void)!ftruncate(sink->file.fd, sink->published_length);
    wfx_staged_close(&sink->file);
    free(sink);
}

#include "host/io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/io/container.h"

enum { MAX_HELD_BYTES = 64 << 20, SKIP_BYTES = 4096 };

wfx_status wfx_source_open(wfx_source *source, const char *path, const char *name, wfx_error *err)
{
    *source = (wfx_source){.fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC)
                                                   : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)};
    struct stat file;
    if (source->fd < 0 || fstat(source->fd, &file) != 0)
        return wfx_cannot_open(name, err);
    if (S_ISDIR(file.st_mode))
        return wfx_fail(err, WFX_ERR_FILE, "%s: is a folder; name a sound file in it", name);
    if (S_ISREG(file.st_mode) && file.st_size == 0)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: is empty; copy or export it again", name);

    source->piped = source->holding = !S_ISREG(file.st_mode);
    if (source->piped && isatty(source->fd))
        return wfx_fail(err, WFX_ERR_FILE, "%s: is a terminal; pipe WAV in, or name a file", name);
    source->origin = source->piped ? 0 : lseek(source->fd, 0, SEEK_CUR);
    source->length = source->piped ? WFX_UNKNOWN_BYTES : file.st_size - source->origin;
    return WFX_OK;
}

/* A pipe gives what comes next, whatever `at` is. */
static size_t fetch(wfx_source *source, int64_t at, unsigned char *to, size_t bytes)
{
    size_t done = 0;
    for (ssize_t got = 1; got != 0 && done < bytes && !source->error;) {
        got = source->piped
                  ? read(source->fd, to + done, bytes - done)
                  : pread(source->fd, to + done, bytes - done, source->origin + at + (off_t)done);
        if (got >= 0)
            done += (size_t)got;
        else if (errno != EINTR)
            source->error = errno;
    }
    source->arrived += (int64_t)done;
    return done;
}

static void hold_until(wfx_source *source, uint64_t end)
{
    if (end <= source->held_bytes || end > MAX_HELD_BYTES)
        return;
    unsigned char *held = realloc(source->held, end);
    if (!held) {
        source->error = ENOMEM;
        return;
    }
    source->held = held;
    source->held_bytes += fetch(source, 0, held + source->held_bytes, end - source->held_bytes);
}

bool wfx_source_hold_all(wfx_source *source)
{
    hold_until(source, MAX_HELD_BYTES);
    if (source->held_bytes < MAX_HELD_BYTES)
        source->length = source->arrived;
    return source->length != WFX_UNKNOWN_BYTES;
}

static bool skip_to(wfx_source *source, int64_t at)
{
    unsigned char skipped[SKIP_BYTES];
    while (source->arrived < at)
        if (!fetch(source, 0, skipped, wfx_min(SKIP_BYTES, (uint64_t)(at - source->arrived))))
            return false;
    return source->arrived == at;
}

size_t wfx_source_read(wfx_source *source, int64_t at, void *to, size_t bytes)
{
    if (at < 0 || at >= source->length)
        return 0;
    bytes = wfx_min(bytes, (uint64_t)(source->length - at));
    if (!source->piped)
        return fetch(source, at, to, bytes);

    if (source->holding)
        hold_until(source, (uint64_t)at + bytes);
    size_t done = 0;
    if ((size_t)at < source->held_bytes) {
        done = wfx_min(bytes, source->held_bytes - (size_t)at);
        memcpy(to, source->held + at, done);
    }
    if (done < bytes && !source->holding && skip_to(source, at + (int64_t)done))
        done += fetch(source, 0, (unsigned char *)to + done, bytes - done);
    return done;
}

static sf_count_t window_read(void *to, sf_count_t bytes, void *context)
{
    wfx_source *source = context;
    const int64_t at = source->window.position, left = source->window.length - at;
    /* While it opens a pipe, libsndfile looks beyond the samples, which would use them up. */
    if (bytes <= 0 || left <= 0 || (source->holding && at > (int64_t)source->held_bytes))
        return 0;
    const size_t got = wfx_source_read(source, source->window.start + at, to,
                                       (size_t)(bytes < left ? bytes : left));
    for (size_t i = 0; source->window.patch_at && i < sizeof source->window.patch; i++) {
        const uint64_t offset = (uint64_t)(source->window.patch_at - at) + i;
        if (offset < got)
            ((unsigned char *)to)[offset] = source->window.patch[i];
    }
    source->window.position += (int64_t)got;
    return (sf_count_t)got;
}

static sf_count_t window_seek(sf_count_t offset, int whence, void *context)
{
    wfx_source *source = context;
    int64_t position = whence == SEEK_CUR   ? source->window.position
                       : whence == SEEK_END ? source->window.length
                                            : 0;
    if (__builtin_add_overflow(position, offset, &position) || position < 0)
        return -1;
    return source->window.position = position;
}

static sf_count_t window_tell(void *context)
{
    return ((wfx_source *)context)->window.position;
}

static sf_count_t window_length(void *context)
{
    return ((wfx_source *)context)->window.length;
}

wfx_status wfx_source_decode(wfx_source *source, const char *name, int64_t start, int64_t length,
                             SF_INFO *format, SNDFILE **out, wfx_error *err)
{
    static const SF_VIRTUAL_IO io = {window_length, window_seek, window_read, NULL, window_tell};
    source->window.start = start;
    source->window.length = length;
    const int error = wfx_sound_open(&io, SFM_READ, format, source, out, err);
    source->holding = false;
    if (*out)
        return WFX_OK;
    if (source->error)
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot read it: %s; check the disk", name,
                        strerror(source->error));
    if (error == SF_ERR_UNRECOGNISED_FORMAT)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is not a sound file of a known kind; convert it to WAV or FLAC", name);
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: is damaged, cut short or of a rare kind (%s); export it again as WAV",
                    name, err->message);
}

void wfx_source_close(wfx_source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    free(source->held);
}

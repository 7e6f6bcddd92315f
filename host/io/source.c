#include "host/io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/io/container.h"
#include "host/io/staged.h"

enum { MAX_HELD_BYTES = 64 << 20, SKIP_BYTES = 4096, COPY_BYTES = 64 << 10 };

void wfx_source_adopt_pipe(wfx_source *source, int fd)
{
    *source = (wfx_source){
        .fd = fd, .piped = true, .length = WFX_UNKNOWN_BYTES, .holding = &source->head};
}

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

    source->length = file.st_size;
    /* Standard input may be partway through a file. */
    if (!S_ISREG(file.st_mode) || lseek(source->fd, 0, SEEK_CUR) != 0)
        wfx_source_adopt_pipe(source, source->fd);
    if (source->piped && isatty(source->fd))
        return wfx_fail(err, WFX_ERR_FILE, "%s: is a terminal; pipe sound in, or name a file",
                        name);
    return WFX_OK;
}

/* A pipe gives what comes next, whatever `at` is. */
static size_t fetch(wfx_source *source, int64_t at, unsigned char *to, size_t bytes)
{
    size_t done = 0;
    for (ssize_t got = 1; got != 0 && done < bytes && !source->error;) {
        got = source->piped ? read(source->fd, to + done, bytes - done)
                            : pread(source->fd, to + done, bytes - done, at + (off_t)done);
        if (got >= 0)
            done += (size_t)got;
        else if (errno != EINTR)
            source->error = errno;
    }
    source->arrived += (int64_t)done;
    return done;
}

static void hold_until(wfx_source *source, int64_t end)
{
    wfx_held *held = source->holding;
    if (end <= source->arrived || end - held->at > MAX_HELD_BYTES)
        return;
    const size_t bytes = (size_t)(end - held->at);
    unsigned char *data = realloc(held->data, bytes);
    if (!data) {
        source->error = ENOMEM;
        return;
    }
    held->data = data;
    held->bytes += fetch(source, 0, data + held->bytes, bytes - held->bytes);
}

void wfx_source_hold_trailer(wfx_source *source)
{
    source->trailer.at = source->arrived;
    source->trailer.bytes = 0;
    source->holding = &source->trailer;
}

static size_t read_held(const wfx_held *held, int64_t at, unsigned char *to, size_t bytes)
{
    if (at < held->at || (size_t)(at - held->at) >= held->bytes)
        return 0;
    const size_t skipped = (size_t)(at - held->at), done = wfx_min(bytes, held->bytes - skipped);
    memcpy(to, held->data + skipped, done);
    return done;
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
        hold_until(source, at + (int64_t)bytes);
    unsigned char *start = to;
    size_t done = read_held(&source->head, at, start, bytes);
    done += read_held(&source->trailer, at + (int64_t)done, start + done, bytes - done);
    if (done < bytes && !source->holding && skip_to(source, at + (int64_t)done))
        done += fetch(source, 0, start + done, bytes - done);
    return done;
}

wfx_status wfx_source_check(const wfx_source *source, const char *name, wfx_error *err)
{
    if (!source->error)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_FILE, "%s: cannot read it: %s; check the disk", name,
                    strerror(source->error));
}

/* Returns 0 or an errno. */
static int copy_all(wfx_source *source, int fd, int64_t *length)
{
    unsigned char block[COPY_BYTES];
    source->holding = NULL;
    *length = 0;
    for (size_t got; (got = wfx_source_read(source, *length, block, sizeof block));) {
        for (ssize_t sent, done = 0; (size_t)done < got; done += sent)
            if ((sent = write(fd, block + done, got - (size_t)done)) < 0)
                return errno;
        *length += (int64_t)got;
    }
    return 0;
}

wfx_status wfx_source_save(wfx_source *source, const char *name, wfx_error *err)
{
    int64_t length;
    const int fd = wfx_temporary_open(), error = fd < 0 ? errno : copy_all(source, fd, &length);
    const wfx_status status = wfx_source_check(source, name, err);
    wfx_source_close(source);
    *source = (wfx_source){.fd = fd, .length = error ? 0 : length};
    if (!error)
        return status;
    return wfx_fail(err, WFX_ERR_FILE,
                    "%s: cannot be copied to %s: %s; set TMPDIR to another folder, or name a file",
                    name, wfx_temporary_folder(), strerror(error));
}

static sf_count_t window_read(void *to, sf_count_t bytes, void *context)
{
    wfx_source *source = context;
    const int64_t at = source->window.position, left = source->window.length - at;
    /* While it opens a pipe, libsndfile looks beyond the samples, which would use them up. */
    if (bytes <= 0 || left <= 0 || (source->holding && at > source->arrived))
        return 0;
    const size_t got = wfx_source_read(source, source->window.start + at, to,
                                       (size_t)(bytes < left ? bytes : left));
    for (size_t i = 0; i < source->window.patch_bytes; i++) {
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

const SF_VIRTUAL_IO wfx_source_io = {window_length, window_seek, window_read, NULL, window_tell};

void wfx_source_set_window(wfx_source *source, int64_t start, int64_t length)
{
    source->window.start = start;
    source->window.length = length;
    source->window.position = 0;
}

wfx_status wfx_source_decode(wfx_source *source, const char *name, int64_t start, int64_t length,
                             SF_INFO *format, SNDFILE **out, wfx_error *err)
{
    wfx_source_set_window(source, start, length);
    *out = wfx_sound_open(&wfx_source_io, SFM_READ, format, source, err);
    source->holding = NULL;
    if (*out || source->error)
        return wfx_source_check(source, name, err);
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: is damaged, cut short or of a rare kind (%s); export it again as WAV",
                    name, err->message);
}

void wfx_source_close(wfx_source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    free(source->head.data);
    free(source->trailer.data);
}

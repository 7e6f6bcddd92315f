#include "host/plugins/vst3/stream.h"

#include <errno.h>
#include <unistd.h>

static v3_result query(void *self, const v3_tuid iid, void **out)
{
    return wfx_vst3_query_own(self, v3_bstream_iid, iid, out);
}

static v3_result advance(wfx_vst3_stream *self, ssize_t moved, int32_t *out)
{
    if (out)
        *out = moved < 0 ? 0 : (int32_t)moved;
    if (moved < 0)
        return V3_FALSE;
    self->position += moved;
    return V3_OK;
}

static v3_result read_bytes(void *object, void *buffer, int32_t bytes, int32_t *got)
{
    wfx_vst3_stream *self = object;
    const int64_t left = self->bytes - self->position, wanted = bytes < left ? bytes : left;
    return advance(
        self,
        wanted > 0 ? pread(self->fd, buffer, (size_t)wanted, self->start + self->position) : 0,
        got);
}

static v3_result write_bytes(void *object, void *buffer, int32_t bytes, int32_t *written)
{
    wfx_vst3_stream *self = object;
    const ssize_t moved =
        bytes > 0 ? pwrite(self->fd, buffer, (size_t)bytes, self->start + self->position) : 0;
    if (moved < bytes)
        self->error = moved < 0 ? errno : ENOSPC;
    const v3_result result = advance(self, moved, written);
    if (self->position > self->bytes)
        self->bytes = self->position;
    return result;
}

static v3_result tell(void *self, int64_t *position)
{
    if (position)
        *position = ((wfx_vst3_stream *)self)->position;
    return V3_OK;
}

static v3_result seek(void *object, int64_t offset, int32_t mode, int64_t *position)
{
    wfx_vst3_stream *self = object;
    const int64_t origin = mode == V3_SEEK_CUR   ? self->position
                           : mode == V3_SEEK_END ? self->bytes
                                                 : 0;
    if (offset < -origin || offset > INT32_MAX)
        return V3_INVALID_ARG;
    self->position = origin + offset;
    return tell(self, position);
}

struct v3_bstream **wfx_vst3_stream_open(wfx_vst3_stream *stream, int fd, int64_t start,
                                         int64_t bytes)
{
    static const struct v3_bstream METHODS = {WFX_VST3_UNCOUNTED(query), .read = read_bytes,
                                              .write = write_bytes, .seek = seek, .tell = tell};
    *stream = (wfx_vst3_stream){&METHODS, fd, start, .bytes = bytes};
    return (struct v3_bstream **)stream;
}

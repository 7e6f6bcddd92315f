#include "host/analysis/scratch.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "host/base/memory.h"
#include "host/io/decoder.h"
#include "host/io/staged.h"

wfx_status wfx_scratch_start(wfx_scratch *scratch, const wfx_reader *source, uint32_t channels,
                             wfx_sample_format format, wfx_error *err)
{
    /* The writer takes its folder and container from this path, which must not exist. */
    unsigned long long random;
    if (getentropy(&random, sizeof random) != 0)
        return wfx_fail(err, WFX_ERR_FILE, "cannot name a temporary file: %s", strerror(errno));
    snprintf(scratch->path, sizeof scratch->path, "%s/warpfx-%016llx.wav", wfx_temporary_folder(),
             random);
    const wfx_writer_options options = {
        .channels = channels, .frames = WFX_UNKNOWN_FRAMES, .choices.format = format, .bare = true};
    return wfx_writer_open(scratch->path, source, &options, (wfx_listener){0}, &scratch->writer,
                           err);
}

static wfx_status take_from_writer(wfx_scratch *scratch, wfx_error *err)
{
    wfx_writer_totals totals;
    const wfx_status status = wfx_writer_detach(scratch->writer, &totals, &scratch->fd, err);
    if (status != WFX_OK)
        return status;
    wfx_writer_close(scratch->writer);
    scratch->writer = NULL;
    scratch->finished = true;
    scratch->frames = totals.frames;
    snprintf(scratch->path, sizeof scratch->path, "/proc/self/fd/%d", scratch->fd);
    return WFX_OK;
}

wfx_status wfx_scratch_finish(wfx_scratch *scratch, const char *name, wfx_status status,
                              wfx_error *err)
{
    if (status == WFX_OK)
        status = take_from_writer(scratch, err);
    const size_t length = strlen(scratch->path);
    if (status == WFX_OK || length == 0 || strncmp(err->message, scratch->path, length) != 0)
        return status;
    const char *cause = err->message + length;
    if (status != WFX_ERR_FILE)
        return wfx_fail(err, status, "%s%s", name, cause);
    return wfx_fail(err, status, "the temporary copy of %s in %s (TMPDIR)%s", name,
                    wfx_temporary_folder(), cause);
}

wfx_status wfx_scratch_copy(wfx_scratch *scratch, wfx_reader *source, wfx_error *err)
{
    const uint32_t channels = wfx_reader_info(source)->channels;
    const size_t frames = wfx_chunk_frames(channels);
    const wfx_bus bus = wfx_memory_bus(WFX_DOMAIN_F64, channels, frames);
    wfx_status status = bus.f64
                            ? wfx_scratch_start(scratch, source, channels, WFX_FORMAT_OF_INPUT, err)
                            : wfx_out_of_memory(err);
    for (size_t got = frames; status == WFX_OK && got == frames;) {
        status = wfx_reader_read(source, bus, frames, &got, err);
        if (status == WFX_OK)
            status = wfx_writer_write(scratch->writer, bus, got, err);
    }
    wfx_memory_release(bus.f64);
    return wfx_scratch_finish(scratch, wfx_reader_decoder(source)->name, status, err);
}

void wfx_scratch_release(wfx_scratch *scratch)
{
    wfx_writer_close(scratch->writer);
    if (scratch->finished)
        close(scratch->fd);
}

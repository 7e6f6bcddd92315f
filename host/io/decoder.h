/* A sound file's samples at its own rate, for the reader, the writer's metadata and clips. */
#ifndef WFX_IO_DECODER_H
#define WFX_IO_DECODER_H

#include "host/io/container.h"
#include "host/io/header.h"
#include "host/io/reader.h"

typedef struct wfx_decoder {
    char *name; /* for messages */
    wfx_source source;
    SNDFILE *file;
    SF_INFO format;
    wfx_header header;
    wfx_sound_info info;
    void *packed, *samples; /* one chunk each */
    bool ended;
    size_t chunks_before_end; /* those that follow come too late, from a pipe */
    uint64_t frames_read;
    uint64_t not_finite; /* samples that were delivered as 0 */
} wfx_decoder;

/* These behave as the reader's functions of the same names do. */
wfx_status wfx_decoder_open(const char *path, wfx_decoder **out, wfx_error *err);
wfx_status wfx_decoder_read(wfx_decoder *decoder, wfx_bus to, size_t frames, size_t *got,
                            wfx_error *err);
void wfx_decoder_report(const wfx_decoder *decoder, wfx_listener listener);
void wfx_decoder_close(wfx_decoder *decoder);

/* Before any other read: decodes nearly all of a long, plain file on the host's threads, into a bus
 * with room for it, and returns how many frames that was. It returns 0 for any other file, and if
 * anything is amiss, which wfx_decoder_read() will then find. */
size_t wfx_decoder_read_shares(wfx_decoder *decoder, const wfx_host *host, wfx_bus to);

wfx_decoder *wfx_reader_decoder(const wfx_reader *reader);

#endif

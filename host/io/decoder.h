/* A sound file's samples at its own rate, for the reader, the writer's metadata and clips. */
#ifndef WFX_IO_DECODER_H
#define WFX_IO_DECODER_H

#include "host/base/listener.h"
#include "host/io/decoder_state.h"

/* These behave as the reader's functions of the same names do. */
wfx_status wfx_decoder_open(const char *path, wfx_decoder **out, wfx_error *err);
wfx_status wfx_decoder_read(wfx_decoder *decoder, wfx_bus to, size_t frames, size_t *got,
                            wfx_error *err);
void wfx_decoder_select(wfx_decoder *decoder, wfx_time_range range);
wfx_status wfx_decoder_rewind(wfx_decoder *decoder, wfx_error *err);
void wfx_decoder_report(const wfx_decoder *decoder, wfx_listener listener);
void wfx_decoder_close(wfx_decoder *decoder);

/* Whether the range that was selected may leave any of the sound out. */
static inline bool wfx_decoder_is_trimmed(const wfx_decoder *decoder)
{
    return decoder->first_frame > 0 || decoder->end_frame < decoder->info.frames;
}

/* wfx_decoder_open(), with a name for messages, or NULL for the path. With `as_played`, Opus comes
 * at the 48 kHz that players use, and not at its original rate. The level differs slightly. */
wfx_status wfx_decoder_open_named(const char *path, const char *name, bool as_played,
                                  wfx_decoder **out, wfx_error *err);

/* wfx_decoder_open() for the reading end of a pipe, which it takes over even on failure. */
wfx_status wfx_decoder_open_pipe(int fd, const char *name, wfx_decoder **out, wfx_error *err);

/* Before any other read: decodes nearly all of a long, plain file on the host's threads, into a bus
 * with room for it, and returns how many frames that was. It returns 0 for any other file, and on
 * any error, which wfx_decoder_read() will then find. */
size_t wfx_decoder_read_parallel(wfx_decoder *decoder, const wfx_host *host, wfx_bus to);

#endif

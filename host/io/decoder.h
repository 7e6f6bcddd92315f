/* A sound file's samples at its own rate, for the reader, the writer's metadata and clips. */
#ifndef WFX_IO_DECODER_H
#define WFX_IO_DECODER_H

#include <warpfx/plugin.h>

#include "host/io/chunks.h"
#include "host/io/container.h"
#include "host/io/reader.h"
#include "host/io/surround.h"

typedef struct wfx_codec wfx_codec;

typedef struct wfx_decoder {
    char *name; /* for messages */
    wfx_source source;
    wfx_chunks chunks;
    size_t chunks_before_samples; /* from a pipe, the rest are listed only at the end */
    const wfx_codec *codec;
    void *samples; /* one chunk, which the codec fills */

    /* Set by the codec. */
    void *state;
    wfx_sound_info info;
    const wfx_encoding *encoding; /* or the nearest that libsndfile has */
    uint32_t bitrate;             /* of a lossy file, in bits a second; or 0 */
    uint64_t promised_frames;     /* or 0, where it makes no promise */
    bool cut_short;
    wfx_stream widest; /* the most of any link, if those of an Ogg file differ; or 0 */
    bool has_cue_sheet, has_application_block; /* FLAC's, which TagLib does not show */
    unsigned other_tracks;                     /* of sound, in a film */

    wfx_order order;
    bool ended;
    uint64_t frames_read;
    uint64_t not_finite; /* samples that were delivered as 0 */
} wfx_decoder;

/* These behave as the reader's functions of the same names do. */
wfx_status wfx_decoder_open(const char *path, wfx_decoder **out, wfx_error *err);
wfx_status wfx_decoder_read(wfx_decoder *decoder, wfx_bus to, size_t frames, size_t *got,
                            wfx_error *err);
wfx_status wfx_decoder_rewind(wfx_decoder *decoder, wfx_error *err);
void wfx_decoder_report(const wfx_decoder *decoder, wfx_listener listener);
void wfx_decoder_close(wfx_decoder *decoder);

/* wfx_decoder_open() for the reading end of a pipe, which it takes over even on failure. */
wfx_status wfx_decoder_open_pipe(int fd, const char *name, wfx_decoder **out, wfx_error *err);

/* Before any other read: decodes nearly all of a long, plain file on the host's threads, into a bus
 * with room for it, and returns how many frames that was. It returns 0 for any other file, and if
 * anything is amiss, which wfx_decoder_read() will then find. */
size_t wfx_decoder_read_shares(wfx_decoder *decoder, const wfx_host *host, wfx_bus to);

wfx_decoder *wfx_reader_decoder(const wfx_reader *reader);

#endif

/* An open sound file: what the decoder and its codec both read and write. */
#ifndef WFX_IO_DECODER_STATE_H
#define WFX_IO_DECODER_STATE_H

#include <warpfx/plugin.h>

#include "host/io/chunks.h"
#include "host/io/container.h"
#include "host/io/format.h"
#include "host/io/surround.h"

typedef struct wfx_codec wfx_codec;

typedef struct wfx_decoder {
    char *name;     /* for messages */
    bool as_played; /* see wfx_decoder_open_named() */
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
    uint64_t promised_frames;     /* the length that the header declares, or 0 */
    bool cut_short;
    wfx_stream widest; /* the most of any link, if those of an Ogg file differ; or 0 */
    bool has_cue_sheet, has_application_block; /* FLAC's, which TagLib does not show */
    unsigned other_tracks;                     /* of sound, in a film */

    uint64_t first_frame, end_frame; /* of what is delivered; by default 0 and WFX_UNKNOWN_FRAMES */
    wfx_channel_order order;
    bool ended;
    uint64_t frames_read; /* those before first_frame too */
    uint64_t not_finite;  /* samples that were delivered as 0 */
} wfx_decoder;

#endif

/* What a sound file is to be, for the encoder and the parts that it calls. */
#ifndef WFX_IO_ENCODER_SETUP_H
#define WFX_IO_ENCODER_SETUP_H

#include "host/io/decoder.h"
#include "host/io/tag_settings.h"

typedef struct wfx_encoder_setup {
    const char *name;    /* for messages */
    wfx_decoder *source; /* of the metadata; may be NULL */
    const wfx_container *container;
    const wfx_encoding *encoding;
    uint32_t channels, rate_hz, bitrate;
    wfx_layout layout;
    uint64_t frames; /* a hint, or WFX_UNKNOWN_FRAMES */
    bool stream;     /* the sink cannot seek */
    wfx_tag_settings tags;
    bool dither;
    bool altered; /* the sound is not the source's, so metadata such as its loudness is false */
} wfx_encoder_setup;

#endif

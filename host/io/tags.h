/* Every tag that a file has. libsndfile shows ten kinds, one of each, and no sign of the rest. */
#ifndef WFX_IO_TAGS_H
#define WFX_IO_TAGS_H

#include "host/io/decoder.h"

typedef enum wfx_tag_scheme {
    WFX_TAGS_INFO, /* WAV's */
    WFX_TAGS_VORBIS,
    WFX_TAGS_ID3,
    WFX_TAGS_AIFF,
    WFX_TAGS_CAF,
    WFX_TAGS_NONE, /* not a tag, but a block such as a picture */
} wfx_tag_scheme;

typedef struct wfx_tag {
    wfx_tag_scheme scheme;
    const char *key, *text; /* borrowed, and not terminated; `text` is NULL if it is not known */
    size_t key_bytes, text_bytes;
} wfx_tag;

typedef void wfx_tag_visitor(void *context, wfx_tag tag);

void wfx_tags_visit(wfx_decoder *decoder, wfx_tag_visitor *visit, void *context);

#endif

/* A byte range of a file, as the stream that a VST3 plugin reads or writes its state through. */
#ifndef WFX_PLUGINS_VST3_STREAM_H
#define WFX_PLUGINS_VST3_STREAM_H

#include "host/plugins/vst3/api.h"

typedef struct wfx_vst3_stream {
    const struct v3_bstream *methods;
    int fd;
    int64_t start, bytes; /* writing past the end adds to it */
    int64_t position;
    int error; /* the errno of a write that failed, which plugins tend to ignore */
} wfx_vst3_stream;

/* Returns it as the plugin takes it. */
struct v3_bstream **wfx_vst3_stream_open(wfx_vst3_stream *stream, int fd, int64_t start,
                                         int64_t bytes);

#endif

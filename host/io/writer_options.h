/* What a wfx_writer is opened with, and what it reports at the end. */
#ifndef WFX_IO_WRITER_OPTIONS_H
#define WFX_IO_WRITER_OPTIONS_H

#include <stdbool.h>

#include "host/io/reader.h"
#include "host/io/tag_settings.h"

typedef struct wfx_writer wfx_writer;

/* What a user may choose of any output. */
typedef struct wfx_output_choices {
    wfx_sample_format format;
    uint32_t bitrate; /* of lossy output, in bits a second; 0 keeps the input's quality */
    bool dither;      /* seeded TPDF, for integer formats */
    bool clip;        /* overs are clamped, and the level is left alone */
    wfx_tag_settings tags;
} wfx_output_choices;

typedef struct wfx_writer_options {
    uint32_t channels;
    uint32_t rate_hz;         /* of a sound that has no source */
    uint64_t frames;          /* a hint, or WFX_UNKNOWN_FRAMES */
    const wfx_layout *layout; /* NULL for the source's, if that has as many channels */
    wfx_output_choices choices;
    bool altered;       /* effects changed the sound, so metadata such as its loudness is false */
    bool bare;          /* it takes none of the source's tags and chunks */
    bool live;          /* it is published as it grows, and so cannot be redone */
    bool holds;         /* see wfx_writer_end_held() */
    bool keep_existing; /* a file of that name is an error */
} wfx_writer_options;

typedef struct wfx_writer_totals {
    uint64_t frames;
    uint32_t rate_hz;
    double peak;      /* the largest magnitude, before clamping */
    double gain;      /* by which the whole sound was turned down; or 1 */
    double limiting;  /* the lowest gain of the limiter, for a sound that cannot be redone; or 1 */
    uint64_t clipped; /* samples beyond full scale */
    bool floating;    /* the format keeps those */
} wfx_writer_totals;

#endif

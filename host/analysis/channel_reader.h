/* Reads one channel of one sound of a pair, a sample at a time, for cross-correlation. It is the
 * channel that is loudest in both, since a mix of several may cancel. It is scaled to an RMS of 1,
 * so that the louder sound's rounding errors do not hide the other. */
#ifndef WFX_ANALYSIS_CHANNEL_READER_H
#define WFX_ANALYSIS_CHANNEL_READER_H

#include "host/analysis/stats.h"

typedef struct wfx_channel_reader {
    const wfx_pair *pair;
    uint32_t channel;
    double scale;
    wfx_reader *reader;
    wfx_bus span;
    uint64_t earlier_frames; /* before the span */
    size_t got, used;
    bool ended; /* or failed */
    wfx_status status;
    wfx_error *err;
} wfx_channel_reader;

/* Whether any channel has sound in both. If none has, no reader can be opened. */
bool wfx_has_common_channel(const wfx_pair *pair, const wfx_stats stats[2]);

/* Opens A (0) or B (1). A reader that fails ends early, and closing it returns the error. */
wfx_channel_reader wfx_channel_reader_open(const wfx_pair *pair, const wfx_stats stats[2],
                                           size_t index, wfx_error *err);

/* Skips the silence before the sound, and returns its frames. */
uint64_t wfx_channel_reader_find_onset(wfx_channel_reader *self);

/* The next sample, or 0 after the end. */
double wfx_channel_reader_next(wfx_channel_reader *self);

/* Errors: WFX_ERR_CANCELLED, and those of the reader. */
wfx_status wfx_channel_reader_close(wfx_channel_reader *self);

#endif

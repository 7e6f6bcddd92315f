/* A wfx_writer, as the files that implement writer.h share it. */
#ifndef WFX_IO_WRITER_STATE_H
#define WFX_IO_WRITER_STATE_H

#include "host/io/encoder.h"
#include "host/io/peak_limiter.h"
#include "host/io/resampler.h"
#include "host/io/sound_copy.h"
#include "host/io/writer_options.h"

/* What happens to overs, which are samples beyond full scale. */
typedef enum wfx_overs_rule {
    WFX_OVERS_PASS,      /* the encoder stores them as floats, or clamps them */
    WFX_OVERS_LIMIT,     /* a peak limiter removes them, as the output cannot be written again */
    WFX_OVERS_TURN_DOWN, /* the whole file is written again at a lower gain */
    WFX_OVERS_HOLD,      /* the caller sets the level: see wfx_writer_end_held() */
} wfx_overs_rule;

struct wfx_writer {
    char *path;
    wfx_listener listener;
    wfx_encoder_setup setup;
    wfx_sink *sink;
    wfx_encoder *encoder; /* NULL from an over until the sound is turned down */
    bool keep_existing, finished;

    wfx_overs_rule rule;
    bool counts_clipped;       /* if not, samples that are one step over are not reported */
    double threshold, ceiling; /* a peak above the threshold is brought to the ceiling */
    wfx_peak_limiter limiter;
    wfx_sound_copy copy;
    bool may_restart, wants_restart;

    soxr_t resampler;  /* or NULL */
    void *samples;     /* one chunk */
    double *resampled; /* another */
    wfx_writer_totals totals;
};

/* Errors of these two: those of wfx_writer_write(). */
wfx_status wfx_writer_encode(wfx_writer *self, wfx_samples chunk, wfx_error *err);
wfx_status wfx_writer_drain_resampler(wfx_writer *writer, wfx_error *err);

/* Closes the encoder and empties the file. */
void wfx_writer_discard_encoded(wfx_writer *self);

#endif

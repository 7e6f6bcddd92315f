/* Two sounds of one rate, A and B, that can be read side by side any number of times in memory that
 * does not grow. They have as many channels, or one is mono and feeds them all. */
#ifndef WFX_ANALYSIS_PAIR_H
#define WFX_ANALYSIS_PAIR_H

#include <stdbool.h>

#include "host/context/scheduler.h"
#include "host/io/reader.h"

typedef struct wfx_pair {
    const char *paths[2];
    const char *names[2]; /* for messages */
    uint32_t rate_hz, channels;
    uint64_t frames[2];
    wfx_layout layouts[2]; /* which a temporary copy may not be able to hold */

    wfx_scheduler *scheduler; /* lets the two be read at once; may be NULL */
    /* Called on the caller's thread as each pass goes on; false cancels it. May be NULL. */
    bool (*progress)(void *context, uint64_t frames_done);
    void *context;
} wfx_pair;

/* The channel count of a pair with these counts, or 0 if they are incompatible. */
uint32_t wfx_pair_channels(uint32_t of_a, uint32_t of_b);

/* The delay and gain that best match B to A. */
typedef struct wfx_match {
    int64_t delay_frames; /* positive when B is later */
    double gain;          /* of B over A, negative when B is inverted, and never 0 */
} wfx_match;

typedef struct wfx_frame_range {
    uint64_t first, end;
} wfx_frame_range;

/* The frames of A that B covers too, once it is moved earlier by `delay_frames`. */
wfx_frame_range wfx_pair_overlap(const wfx_pair *pair, int64_t delay_frames);

/* Both buses are float64, and frame 0 of each is frame `first_frame` of A. A failure ends the walk.
 */
typedef wfx_status wfx_pair_visitor(void *context, uint64_t first_frame, wfx_bus a, wfx_bus b,
                                    size_t frames, wfx_error *err);

/* Visits both sounds from A's start to the end of the longer, with B moved earlier by
 * `delay_frames` and silence wherever either has none.
 * Errors: WFX_ERR_CANCELLED, and those of the reader and the visitor. */
wfx_status wfx_pair_walk(const wfx_pair *pair, int64_t delay_frames, wfx_pair_visitor *visit,
                         void *context, wfx_error *err);

/* The functions below are for passes that read each sound separately. */

size_t wfx_pair_span_frames(const wfx_pair *pair);

/* Opens A (0) or B (1), with a float64 bus for a span of it. Call wfx_pair_close() even after a
 * failure. Errors: those of the reader. */
wfx_status wfx_pair_open(const wfx_pair *pair, size_t index, wfx_reader **reader, wfx_bus *span,
                         wfx_error *err);
void wfx_pair_close(wfx_reader *reader, wfx_bus span);

/* As wfx_reader_read(), into all of the span's channels. */
wfx_status wfx_pair_read(wfx_reader *reader, wfx_bus span, size_t frames, size_t *got,
                         wfx_error *err);

/* Runs a task for A and for B, in parallel if there is a scheduler. */
void wfx_pair_each(const wfx_pair *pair, wfx_task *task, void *context);

/* Reports progress. Errors: WFX_ERR_CANCELLED. */
wfx_status wfx_pair_advance(const wfx_pair *pair, uint64_t frames_done, wfx_error *err);

#endif

/* Processors made from one line of text, for the tests of the public API. */
#ifndef WFX_TESTS_API_RIG_H
#define WFX_TESTS_API_RIG_H

#include <math.h>

#include <warpfx/warpfx.h>

#include "tests/unit/fixtures.h"

#define expect_done(call)                     \
    do {                                      \
        if ((call) != WFX_OK)                 \
            fail_msg("%s", wfx_last_error()); \
    } while (0)

#define expect_near(got, want, tolerance)                        \
    do {                                                         \
        const double got_ = (got), want_ = (want);               \
        if (!(fabs(got_ - want_) <= (tolerance)))                \
            fail_msg("%s is %.9g, not %.9g", #got, got_, want_); \
    } while (0)

/* The call just made must have failed so, and said this. */
void test_expect_failure(wfx_status got, wfx_status want, const char *mention);

/* From words with single spaces between them, where --NAME=VALUE is an option. */
wfx_config *test_config(const char *line);

/* Mono, and offline if `block_frames` is 0. */
wfx_processor *test_processor(const char *line, uint32_t block_frames);

uint64_t test_figure(wfx_processor *processor, wfx_figure figure);

/* Feeds a chain's one input a steady level, and returns the last sample of its first output. */
float test_settle(wfx_processor *processor, float level, size_t frames);

/* A stereo processor, with all that it will be given and all that it has made. */
typedef struct test_take {
    wfx_processor *processor;
    uint32_t call_frames;
    size_t frames, position;
    float *in[2], *out[2];
    unsigned warnings;
    wfx_error last_warning;
} test_take;

/* In real time unless `block_frames` is 0, with a silent input. Release it with test_take_close().
 */
test_take *test_take_open(const char *line, uint32_t block_frames, size_t frames);
void test_take_close(test_take *take);

/* Plays up to a frame, and polls every 50 ms. */
void test_take_play_to(test_take *take, size_t frame);

/* These fill both inputs from `first` up to `end`. The tone is at 200 Hz. */
void test_take_feed_noise(test_take *take, double level, size_t first, size_t end);
void test_take_feed_tone(test_take *take, double level, size_t first, size_t end);

/* Of the left output. */
double test_take_rms_db(const test_take *take, size_t first, size_t end);

/* Of both outputs against another take's, each less its latency. */
double test_take_residual_db(const test_take *take, const test_take *want);

/* Changes to the chain of a line. */
wfx_status test_load(wfx_processor *processor, const char *line);

/* In use now; 0 under a sanitizer. */
size_t test_malloc_bytes(void);

/* The handle of ID.KEY. */
uint64_t test_handle(wfx_processor *processor, const char *key);

#endif

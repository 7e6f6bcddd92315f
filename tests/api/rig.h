/* Processors made from one line of text, for the tests of the public API. */
#ifndef WFX_TESTS_API_RIG_H
#define WFX_TESTS_API_RIG_H

#include <warpfx/warpfx.h>

#include "tests/unit/fixtures.h"

#define expect_done(call)                     \
    do {                                      \
        if ((call) != WFX_OK)                 \
            fail_msg("%s", wfx_last_error()); \
    } while (0)

/* The call just made must have failed so, and said this. */
void test_expect_failure(wfx_status got, wfx_status want, const char *mention);

/* From words with single spaces between them, where --NAME=VALUE is an option. */
wfx_config *test_config(const char *line);

/* Mono, and offline if `block_frames` is 0. */
wfx_processor *test_processor(const char *line, uint32_t block_frames);

uint64_t test_figure(wfx_processor *processor, wfx_figure figure);

/* Feeds a mono chain a steady level, and returns its last output. */
float test_settle(wfx_processor *processor, float level, size_t frames);

#endif

/* Processors made through the public API, from a spec that may name a test's own effects. */
#ifndef WFX_TESTS_PROCESSORS_H
#define WFX_TESTS_PROCESSORS_H

#include "tests/unit/fixtures.h"

/* Fails with the library's message unless the call returns WFX_OK. */
#define expect_success(call)                  \
    do {                                      \
        if ((call) != WFX_OK)                 \
            fail_msg("%s", wfx_last_error()); \
    } while (0)

typedef struct test_processor_request {
    const wfx_graph_spec *spec;
    wfx_stream input;
    uint32_t callback_frames; /* 0 offline */
    uint64_t expected_frames;
    wfx_layout layout;
    const char *words;     /* in place of a spec, with single spaces between them */
    uint32_t key_channels; /* of a second input, the bus `key` */
} test_processor_request;

/* `options` is such as "backend=cpu threads=1". Returns what making the processor does. */
WFX_PRINTF(3, 4)
wfx_status test_processor_create(wfx_processor **out, test_processor_request request,
                                 const char *options, ...);

#endif

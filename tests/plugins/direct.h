/* One plugin, opened and run through its descriptor with no engine. */
#ifndef WFX_TESTS_PLUGINS_DIRECT_H
#define WFX_TESTS_PLUGINS_DIRECT_H

#include "tests/support/signals.h"

#include "host/graph/spec.h"

enum { TEST_DIRECT_RATE_HZ = 48000 };

typedef struct test_direct {
    wfx_graph_spec *spec;
    const wfx_descriptor *descriptor;
    wfx_opening opening;
    void *effect, *state;
    wfx_shape shape;
    const wfx_path *path;
} test_direct;

/* From words with single spaces between them. Release it with test_direct_close(). */
wfx_status test_direct_parse(test_direct *self, const char *line, wfx_error *err);

/* Parses, and opens it with glides allowed, for callbacks of 64 frames. */
wfx_status test_direct_open(test_direct *self, const char *line, uint32_t channels,
                            uint32_t sidechain_channels, wfx_error *err);

/* Prepares it, and starts a path. `gpu` is NULL outside WFX_DOMAIN_GPU. */
void test_direct_start(test_direct *self, wfx_domain domain, wfx_gpu *gpu, uint32_t max_frames);

/* Applies ID.KEY=VALUE to the spec, and returns what check_glide() does. If that allows it and a
 * path has started, it glides. */
wfx_status test_direct_glide(test_direct *self, const char *assignment, uint32_t frames,
                             wfx_glide_check *check, wfx_error *err);

void test_direct_close(test_direct *self);

#endif

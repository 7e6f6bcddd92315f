/* Chains written as on a command line, and the IR files that they name. */
#ifndef WFX_TESTS_FIXTURES_H
#define WFX_TESTS_FIXTURES_H

#include "tests/support/signals.h"

#include "host/graph/spec.h"

enum { TEST_RATE_HZ = 48000, TEST_LINE_BYTES = 8192 };

/* cmocka group fixtures: the tests run in a folder of their own, removed afterwards. */
int test_enter_scratch_folder(void **state);
int test_leave_scratch_folder(void **state);

/* Writes planar taps as a float64 WAV at TEST_RATE_HZ. */
void test_write_ir(const char *path, const double *taps, uint32_t channels, size_t frames);

/* From words with single spaces between them. */
wfx_graph_spec *test_spec(const wfx_descriptor *const *effects, const char *line);

#endif

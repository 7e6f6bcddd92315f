/* A spec written as YAML and read back, for the tests and the fuzzers. */
#ifndef WFX_TESTS_ROUND_TRIP_H
#define WFX_TESTS_ROUND_TRIP_H

#include "host/graph/spec.h"

/* Reads it back from another folder, with the source's effects and loaders, and aborts unless the
 * two are equal. Errors: those of wfx_spec_write_yaml(). */
wfx_status test_round_trip(const wfx_graph_spec *spec, wfx_spec_source source, wfx_error *err);

#endif

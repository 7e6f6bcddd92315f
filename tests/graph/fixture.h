/* Effects that exist only to be named, and checks shared by the spec tests. */
#ifndef WFX_TESTS_PRESET_FIXTURE_H
#define WFX_TESTS_PRESET_FIXTURE_H

#include "tests/support/signals.h"

#include "host/graph/spec.h"

/* gain level=DB, which glides; and hall ir=FILE... predelay=TIME, which has a side chain and the
 * defaults wet=-12dB dry=0dB. */
extern const wfx_descriptor *const test_effects[];
enum { GAIN_LEVEL };
enum { HALL_IR, HALL_PREDELAY };

/* Splits a line at spaces. A word that starts with + is an override, and one with @ is automation.
 * Valid until the next call. */
wfx_spec_source test_typed(const char *line);

void expect_text(const char *message, const char *part);

/* Fails the test unless the source makes a spec. */
wfx_graph_spec *expect_spec(wfx_spec_source source);

/* Fails the test unless the source is refused with this status and these words. */
void expect_refusal(wfx_spec_source source, wfx_status status, const char *part);

#endif

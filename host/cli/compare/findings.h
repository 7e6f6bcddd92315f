/* The findings of a comparison are one JSON object. --json prints it, and the verdict, the text for
 * a terminal and the report are all made from it. */
#ifndef WFX_CLI_COMPARE_FINDINGS_H
#define WFX_CLI_COMPARE_FINDINGS_H

#include <jansson.h>
#include <stdbool.h>

#include "host/preset/phrase.h"

static inline double cli_figure(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline bool cli_holds(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

/* A is 0, and B is 1. */
static inline json_t *cli_findings_side(const json_t *findings, size_t index)
{
    return json_object_get(findings, index ? "b" : "a");
}

/* One plain sentence. */
wfx_phrase cli_verdict(const json_t *findings);

/* "1:07.250" or "2:01:07.250". */
wfx_phrase cli_moment(double seconds);

/* "64 frames (1.33 ms)", of either sign. */
wfx_phrase cli_span(double frames, double rate_hz);

void cli_findings_print(const json_t *findings);

#endif

/* The findings of a comparison are one JSON object. --json prints it, and the verdict, the text for
 * a terminal and the report are all made from it. */
#ifndef WFX_CLI_COMPARE_FINDINGS_H
#define WFX_CLI_COMPARE_FINDINGS_H

#include "host/cli/json.h"
#include "host/graph/phrase.h"

/* A is 0, and B is 1. */
static inline json_t *cli_findings_side(const json_t *findings, size_t index)
{
    return json_object_get(findings, index ? "b" : "a");
}

/* One plain sentence. */
wfx_phrase cli_verdict(const json_t *findings);

void cli_findings_print(const json_t *findings);

#endif

/* The extremes and the power of each sound over time, with all channels taken together. */
#ifndef WFX_REPORT_ENVELOPE_H
#define WFX_REPORT_ENVELOPE_H

#include <jansson.h>

#include "host/report/block.h"

typedef struct wfx_envelope wfx_envelope;

/* Cuts `frames` from `first_frame` into at most `max_slots` equal slots. NULL if there is no
 * memory; release it with free(). */
wfx_envelope *wfx_envelope_create(uint64_t first_frame, uint64_t frames, size_t max_slots);

void wfx_envelope_add(wfx_envelope *envelope, const wfx_report_block *block);

/* NULL if there is no memory. */
json_t *wfx_envelope_describe(const wfx_envelope *envelope);

#endif

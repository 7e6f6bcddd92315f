/* The sound that the page plays: A and the difference in float32, from which it adds up B. So
 * however small the difference is, it keeps 24 bits of its own. */
#ifndef WFX_REPORT_EXCERPT_H
#define WFX_REPORT_EXCERPT_H

#include <jansson.h>

#include "host/analysis/pair.h"
#include "host/report/block.h"

typedef struct wfx_excerpt wfx_excerpt;

/* Takes as much of the range as fits the page, around one moment of one channel (from 0). Of more
 * than two channels it takes that one's pair, since a mix could cancel the difference.
 * NULL if there is no memory. */
wfx_excerpt *wfx_excerpt_create(const wfx_pair *pair, wfx_frame_range within, uint64_t around_frame,
                                uint32_t around_channel);

void wfx_excerpt_add(wfx_excerpt *excerpt, const wfx_report_block *block);

/* Call once, after the last block. NULL if there is no memory. */
json_t *wfx_excerpt_finish(wfx_excerpt *excerpt);

/* Accepts NULL. */
void wfx_excerpt_destroy(wfx_excerpt *excerpt);

#endif

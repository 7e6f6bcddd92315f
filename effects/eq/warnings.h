/* Warnings for a cascade that cannot do all that was requested. [set-up] */
#ifndef WFX_EQ_WARNINGS_H
#define WFX_EQ_WARNINGS_H

#include "effects/eq/cascade.h"

enum { WFX_EQ_MAX_TAIL_SECONDS = 60 };

/* Warns if it rings for longer than the limit. */
uint64_t wfx_cascade_tail_frames(const wfx_cascade *cascade, const wfx_host *host);

/* The frequencies are as in wfx_cascade. */
void wfx_warn_of_high_bands(const wfx_host *host, const char *subject, uint32_t rate_hz,
                            double left_out_hz, double reaching_hz);

#endif

/* Counts and times as people read them. */
#ifndef WFX_CLI_PHRASES_H
#define WFX_CLI_PHRASES_H

#include <stdint.h>

#include "host/graph/phrase.h"

/* Formats like printf, and cuts off what does not fit. */
WFX_PRINTF(1, 2) wfx_phrase cli_say(const char *format, ...);

/* "1 channel", "2 channels". */
wfx_phrase cli_count(uint64_t count, const char *noun);

/* "24000 frames (0.500 s)". */
wfx_phrase cli_length(uint64_t frames, uint32_t rate_hz);

/* "1:07" or "2:01:07". */
wfx_phrase cli_clock_time(double seconds);

/* "1:07.250" or "2:01:07.250". */
wfx_phrase cli_moment(double seconds);

#endif

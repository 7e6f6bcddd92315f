/* How much louder one side of an A/B is than the other, by the K-weighted energy (ITU-R BS.1770)
 * of what they have lately played, on the usual speakers for the count. Never on the audio
 * thread. */
#ifndef WFX_CARD_LEVEL_MATCH_H
#define WFX_CARD_LEVEL_MATCH_H

#include <warpfx/plugin.h>

/* The difference is updated after every step of sound. */
enum { WFX_MATCH_STEP_MS = 50 };

typedef struct wfx_level_match wfx_level_match;

/* `both` has A's channels, and then as many of B's. Release it with wfx_level_match_destroy(). On
 * failure *out is NULL. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_level_match_create(wfx_stream both, wfx_level_match **out, wfx_error *err);

/* Takes a float32 bus of finite samples. */
void wfx_level_match_add(wfx_level_match *match, wfx_bus both, size_t frames);

/* Leaves out the next frames, which are not what the sides really sound like. */
void wfx_level_match_skip(wfx_level_match *match, uint64_t frames);

/* Call it when a side has changed. It restarts the measurement, once the other side is not in a
 * pause. The old difference stays until there is a new one. */
void wfx_level_match_forget(wfx_level_match *match, size_t side);

/* Whether both sides have sounded since the measurement last started. */
bool wfx_level_match_is_current(const wfx_level_match *match);

/* Positive if B is the louder; 0 until both have sounded. */
double wfx_level_match_difference_db(const wfx_level_match *match);

/* Accepts NULL. */
void wfx_level_match_destroy(wfx_level_match *match);

#endif

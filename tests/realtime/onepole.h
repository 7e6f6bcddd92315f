/* An effect for tests, y[n] = x[n] + pole * y[n - 1], whose other keys say how the engine must run
 * it. Its GPU path works only on the mock device.
 *
 *   pole   glides; by default 0.5
 *   load   the cores that it claims to need on the CPU
 *   block  the frames that it takes at once
 *   rate   the one rate at which it works; by default 0, for the stream's */
#ifndef WFX_TESTS_ONEPOLE_H
#define WFX_TESTS_ONEPOLE_H

#include <warpfx/plugin.h>

/* The built-in effects and `onepole`, for a card's options. */
const wfx_descriptor *const *test_effects_with_onepole(void);

/* Unless it is NULL, every process() calls it. */
extern void (*test_onepole_hook)(void *context);

#endif

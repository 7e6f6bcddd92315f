/* How loud a response makes pink noise. */
#ifndef WFX_EFFECTS_ROOM_LOUDNESS_H
#define WFX_EFFECTS_ROOM_LOUDNESS_H

#include <stddef.h>
#include <stdint.h>

/* The gain in power, from 20 Hz to 20 kHz, of the sum of `count` responses `stride` taps apart. */
double wfx_pink_power(const double *taps, size_t frames, size_t count, size_t stride,
                      uint32_t rate_hz);

#endif

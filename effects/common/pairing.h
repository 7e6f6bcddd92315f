/* How the three reverbs share out a sound's channels among stereo reverbs, each with the next seed.
 *
 * A left speaker goes with its right one, and channels with no speaker go two by two. Any other has
 * a reverb to itself and keeps the left output, except that a mono input keeps both. The LFE feeds
 * no reverb, and its output is silent. */
#ifndef WFX_EFFECTS_PAIRING_H
#define WFX_EFFECTS_PAIRING_H

#include <warpfx/plugin.h>

#include "kernels/channel_pair.h"

static inline uint32_t wfx_reverb_outputs(uint32_t inputs)
{
    return inputs == 1 ? 2 : inputs;
}

/* Lists at least one pair, in the order of their first channels. free() the result, which is NULL
 * if memory ran out. */
channel_pair *wfx_pairing_create(const wfx_layout *layout, uint32_t inputs, uint32_t *count);

/* The same for an effect's input, with a note if it takes an unnamed channel for the LFE. */
channel_pair *wfx_pairing_open(const wfx_opening *opening, uint32_t *count);

/* Clears the outputs that the pair silences, on a float32 or float64 bus. */
void wfx_pairing_silence(const channel_pair *pair, wfx_bus out, size_t frames);

#endif

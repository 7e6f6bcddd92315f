/* Vorbis and Opus keep surround channels in an order of their own, and libsndfile leaves them so.
 * warpfx works in WAV's order. */
#ifndef WFX_IO_SURROUND_H
#define WFX_IO_SURROUND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The speakers that Ogg means by so many channels; 0 for fewer than 3 or more than 8. */
uint32_t wfx_surround_mask(uint32_t channels);

/* Reorders interleaved samples in place, for a count of channels that has a mask. */
void wfx_surround_reorder(float *samples, size_t count, uint32_t channels, bool to_ogg);

#endif

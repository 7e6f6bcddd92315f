/* The quality of lossy output. Bit rates are in bits a second. */
#ifndef WFX_IO_BITRATE_H
#define WFX_IO_BITRATE_H

#include "host/io/encoder_setup.h"

/* Sets the bit rate of a setup that has all else: `wanted`, or for 0 one that keeps the source's
 * quality. Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_bitrate_choose(wfx_encoder_setup *setup, uint32_t wanted, wfx_error *err);

/* Passes it on to libsndfile's MP3 or Opus encoder. */
void wfx_bitrate_apply(const wfx_encoder_setup *setup, SNDFILE *file);

/* What the samples must be multiplied by, for the file to play at their level. */
double wfx_bitrate_makeup(const wfx_encoder_setup *setup);

#endif

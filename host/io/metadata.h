/* Carries speaker positions, tags and chunks from an input to an output. */
#ifndef WFX_IO_METADATA_H
#define WFX_IO_METADATA_H

#include "host/io/encoder_setup.h"
#include "host/io/metadata_copy.h"
#include "host/io/wave.h"

/* Before any sample is written. `copy` is zeroed, but for has_layout. `wave` is the output's header
 * if that is WAV or RF64, and takes the metadata that is known by now; or NULL. Call
 * wfx_metadata_release() even after a failure. Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_metadata_begin(wfx_metadata_copy *copy, const wfx_encoder_setup *setup,
                              wfx_wave *wave, wfx_error *err);

/* Adds the rest to a file that has all its samples. Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_metadata_end(wfx_metadata_copy *copy, wfx_sink *sink, wfx_error *err);

void wfx_metadata_release(wfx_metadata_copy *copy);

#endif

/* Carries speaker positions, tags and chunks from an input to an output. */
#ifndef WFX_IO_METADATA_H
#define WFX_IO_METADATA_H

#include "host/io/decoder.h"
#include "host/io/wave.h"
#include "host/io/writer.h"

/* Gives each channel libsndfile's name for its speaker; false if the file does not say. */
bool wfx_metadata_speakers(const wfx_decoder *source, int *map);

/* Call it before any sample is read or written. `wave` describes the output in any container, and
 * takes the metadata unless that goes to libsndfile's `coded`. One warning names whatever is not
 * carried over. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_metadata_copy(const char *name, const wfx_reader *source,
                             const wfx_writer_options *options, const wfx_container *container,
                             SNDFILE *coded, wfx_wave *wave, wfx_listener listener, wfx_error *err);

#endif

/* Carries tags, speaker positions, broadcast fields and cues from an input to an output. */
#ifndef WFX_IO_METADATA_H
#define WFX_IO_METADATA_H

#include "host/io/decoder.h"
#include "host/io/writer.h"

/* Whether the source says where its channels go, which in WAV takes the extensible header. */
bool wfx_metadata_has_layout(const wfx_reader *source);

/* Call it before any sample is written. One warning names whatever is not carried over. */
void wfx_metadata_copy(const char *name, SNDFILE *to, const wfx_container *container,
                       const wfx_reader *source, const wfx_writer_options *options,
                       wfx_listener listener);

#endif

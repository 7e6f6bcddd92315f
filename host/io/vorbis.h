/* Ogg Vorbis output, by libvorbisenc. libsndfile's takes no bit rate, and may hold back seconds of
 * a recording until it has filled a page. */
#ifndef WFX_IO_VORBIS_H
#define WFX_IO_VORBIS_H

#include "host/io/encoder_setup.h"
#include "host/io/sink.h"

typedef struct wfx_vorbis wfx_vorbis;

/* Writes the headers. Call wfx_vorbis_close() even after a failure.
 * Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_vorbis_open(const wfx_encoder_setup *setup, wfx_sink *sink, wfx_vorbis **out,
                           wfx_error *err);

/* Takes the channels in Ogg's order. */
void wfx_vorbis_write(wfx_vorbis *vorbis, wfx_samples samples);

/* Ends the present page. */
void wfx_vorbis_flush(wfx_vorbis *vorbis);

void wfx_vorbis_finish(wfx_vorbis *vorbis);

/* Accepts NULL. */
void wfx_vorbis_close(wfx_vorbis *vorbis);

#endif

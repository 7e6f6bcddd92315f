/* Turns interleaved samples and their metadata into the bytes of one sound file. */
#ifndef WFX_IO_ENCODER_H
#define WFX_IO_ENCODER_H

#include "host/io/encoder_setup.h"
#include "host/io/sink.h"

typedef struct wfx_encoder wfx_encoder;

/* Starts at the beginning of an empty sink. The setup and the sink are borrowed. On failure *out is
 * NULL. Errors: WFX_ERR_CONTENT, WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_encoder_open(const wfx_encoder_setup *setup, wfx_sink *sink, wfx_encoder **out,
                            wfx_error *err);

/* Takes finite samples, and may overwrite them. They are float64 for `double`, `pcm32` and dither,
 * and float32 for `float`. Adds to *clamped how many an integer could not hold.
 * Errors: WFX_ERR_FILE. */
wfx_status wfx_encoder_write(wfx_encoder *encoder, wfx_samples samples, uint64_t *clamped,
                             wfx_error *err);

/* Makes the bytes so far a playable file. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_encoder_flush(wfx_encoder *encoder, wfx_error *err);

/* Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_encoder_finish(wfx_encoder *encoder, wfx_error *err);

/* Once it is finished: warns of metadata that was not carried over. */
void wfx_encoder_report(const wfx_encoder *encoder, wfx_listener listener);

/* It may still write to the sink. Accepts NULL. */
void wfx_encoder_close(wfx_encoder *encoder);

#endif

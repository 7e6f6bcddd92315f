/* The peaks and the spectrum of a stream, as the page's meters show them. */
#ifndef WFX_PAGE_ANALYSER_H
#define WFX_PAGE_ANALYSER_H

#include <jansson.h>

#include <warpfx/plugin.h>

typedef struct wfx_analyser wfx_analyser;

/* Release it with wfx_analyser_destroy(). NULL if there is no memory. */
wfx_analyser *wfx_analyser_create(wfx_stream stream);

/* Takes the stream's channels of a float32 bus. */
void wfx_analyser_add(wfx_analyser *analyser, wfx_bus sound, size_t frames);

/* Forgets the sound so far. */
void wfx_analyser_clear(wfx_analyser *analyser);

/* An array with each channel's, in dB, since the last call. */
json_t *wfx_analyser_take_peaks(wfx_analyser *analyser);

/* An array with each band's level in the latest sound, in dB. A sine of full scale in any channel
 * reads 0. */
json_t *wfx_analyser_spectrum(wfx_analyser *analyser);

/* Accepts NULL. */
void wfx_analyser_destroy(wfx_analyser *analyser);

#endif

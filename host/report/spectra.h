/* The spectrum and the spectrogram of each sound: power in bands on a logarithmic scale, averaged
 * over the channels, where a full-scale sine is 1. */
#ifndef WFX_REPORT_SPECTRA_H
#define WFX_REPORT_SPECTRA_H

#include <jansson.h>

#include "host/analysis/pair.h"
#include "host/report/trio.h"

typedef struct wfx_spectra wfx_spectra;

/* `gain` is the one that the difference was taken with. NULL if there is no memory. */
wfx_spectra *wfx_spectra_create(const wfx_pair *pair, uint64_t frames, double gain);

void wfx_spectra_add(wfx_spectra *spectra, const wfx_trio *trio);

/* Call once, after the last stretch. NULL if there is no memory. */
json_t *wfx_spectra_finish(wfx_spectra *spectra);

/* Accepts NULL. */
void wfx_spectra_destroy(wfx_spectra *spectra);

#endif

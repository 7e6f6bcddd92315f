/* The spectrum and the spectrogram of each sound: power in bands on a logarithmic scale, averaged
 * over the channels, where a full-scale sine is 1. */
#ifndef WFX_REPORT_SPECTROGRAM_H
#define WFX_REPORT_SPECTROGRAM_H

#include <jansson.h>

#include <warpfx/host.h>

#include "host/analysis/pair.h"
#include "host/report/block.h"

typedef struct wfx_spectrogram wfx_spectrogram;

/* `gain` is the one that the difference was taken with. NULL if there is no memory. */
wfx_spectrogram *wfx_spectrogram_create(const wfx_pair *pair, uint64_t frames, double gain);

void wfx_spectrogram_add(wfx_spectrogram *spectrogram, const wfx_report_block *block);

/* Call once, after the last block. NULL if there is no memory. */
json_t *wfx_spectrogram_finish(wfx_spectrogram *spectrogram);

/* The same of one float64 sound in memory, with windows of about this length. NULL if there is no
 * memory. */
json_t *wfx_spectrogram_of(const wfx_clip *sound, size_t window_frames);

/* Accepts NULL. */
void wfx_spectrogram_destroy(wfx_spectrogram *spectrogram);

#endif

/* An impulse response made of one file or several, whose channels follow each other. */
#ifndef WFX_CONVOLVE_IMPULSE_H
#define WFX_CONVOLVE_IMPULSE_H

#include "effects/common/convolver.h"

typedef struct wfx_impulse_file {
    const char *path; /* borrowed while the effect opens */
    wfx_clip clip;
    /* Once resampled: the ringing before time zero, and the change of scale that keeps the gain. */
    size_t lead_frames;
    double gain;
} wfx_impulse_file;

typedef struct wfx_impulse {
    const wfx_host *host;
    wfx_impulse_file *files;
    size_t file_count;
    uint32_t channels;
} wfx_impulse;

/* Call wfx_impulse_release() even after a failure. */
wfx_status wfx_impulse_read(const wfx_host *host, const wfx_value *paths, wfx_impulse *impulse,
                            wfx_error *err);
void wfx_impulse_release(wfx_impulse *impulse);

/* The clip that holds a channel, and that channel's taps. */
const wfx_impulse_file *wfx_impulse_channel(const wfx_impulse *impulse, size_t channel,
                                            const double **taps);

/* The length of the longest file. */
double wfx_impulse_seconds(const wfx_impulse *impulse);

/* When any channel first comes within 40 dB of the loudest tap. */
double wfx_impulse_onset_seconds(const wfx_impulse *impulse);

/* Keeps at most length_seconds from start_seconds on, which is before the end. */
void wfx_impulse_trim(wfx_impulse *impulse, double start_seconds, double length_seconds);

/* Fades out the last seconds with half a cosine. */
void wfx_impulse_fade(wfx_impulse *impulse, double seconds);

/* Brings every file to one rate; a predelay has room for that much lead. Times are no longer
 * meaningful afterwards. */
wfx_status wfx_impulse_resample(wfx_impulse *impulse, uint32_t rate_hz, size_t predelay_frames,
                                wfx_error *err);

#endif

/* An impulse response whose channels come from files at any rates, on its way to the convolver. */
#ifndef WFX_EFFECTS_IMPULSE_H
#define WFX_EFFECTS_IMPULSE_H

#include "effects/convolver/convolver.h"

typedef struct wfx_impulse_file {
    const char *path; /* borrowed while the effect opens */
    wfx_clip clip;
    wfx_layout layout; /* what the file says of its channels */
    /* Once resampled: the ringing before time zero, and the change of scale that keeps the gain. */
    size_t lead_frames;
    double gain;
} wfx_impulse_file;

/* One channel of the impulse response is one of a file's, at some level and delay. */
typedef struct wfx_impulse_source {
    uint32_t file, channel;
    double gain, delay_seconds;
} wfx_impulse_source;

/* Start it as {.host = host}. */
typedef struct wfx_impulse {
    const wfx_host *host;
    wfx_impulse_file *files;
    uint32_t file_count;
    wfx_impulse_source *sources; /* by channel */
    uint32_t channels;
} wfx_impulse;

/* Takes over the clip, even on failure. */
wfx_status wfx_impulse_add_file(wfx_impulse *impulse, const char *path, wfx_clip clip,
                                wfx_error *err);
wfx_status wfx_impulse_add_channel(wfx_impulse *impulse, wfx_impulse_source source, wfx_error *err);

/* Adds every channel of the newest file, as it is. */
wfx_status wfx_impulse_add_all_channels(wfx_impulse *impulse, wfx_error *err);

/* The clip that holds a channel, and that channel's taps. */
const wfx_impulse_file *wfx_impulse_channel(const wfx_impulse *impulse, size_t channel,
                                            const double **taps);

/* The length of the longest file. */
double wfx_impulse_seconds(const wfx_impulse *impulse);

/* To the nearest frame. */
size_t wfx_frames_in(double seconds, uint32_t rate_hz);

/* Brings every file to the stream's rate, after which times are no longer meaningful. Then gives a
 * filter that has its routes one response per channel, and sets the shape. free() the responses. */
wfx_status wfx_impulse_respond(wfx_impulse *impulse, uint32_t rate_hz, double predelay_seconds,
                               double gain, wfx_filter *filter, wfx_shape *shape, wfx_error *err);

/* All that an effect made of such a response keeps. */
typedef struct wfx_impulse_effect {
    wfx_filter filter; /* first, for the convolver's paths */
    wfx_impulse impulse;
} wfx_impulse_effect;

void wfx_impulse_effect_close(void *effect);

#endif

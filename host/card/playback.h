/* A file that stands in for a card's input, read ahead by a thread of its own. */
#ifndef WFX_CARD_PLAYBACK_H
#define WFX_CARD_PLAYBACK_H

#include <stdbool.h>

#include "host/card/channel_map.h"
#include "host/io/reader.h"

typedef struct wfx_playback wfx_playback;

/* Returns once enough has been read to start. Release it with wfx_playback_close(). On failure
 * *out is NULL. Errors: those of wfx_reader_open() and wfx_reader_read(). */
wfx_status wfx_playback_open(const char *path, uint32_t rate_hz, wfx_playback **out,
                             wfx_error *err);

uint32_t wfx_playback_channels(const wfx_playback *playback);
wfx_layout wfx_playback_layout(const wfx_playback *playback);

/* Overwrites `to` with the routed channels. Unless it may wait, what has not been read in time is
 * silence. Returns fewer than `frames` at the end, from where on all is silence. [audio-thread] */
uint32_t wfx_playback_pull(wfx_playback *playback, wfx_channel_map map, wfx_bus to, uint32_t frames,
                           bool wait);

/* Warns of silence that was put in, and of flaws in a file that was read to its end.
 * Errors: that of a read which ended the file early. */
wfx_status wfx_playback_report(const wfx_playback *playback, wfx_listener listener, wfx_error *err);

/* Accepts NULL. [processing stopped] */
void wfx_playback_close(wfx_playback *playback);

#endif

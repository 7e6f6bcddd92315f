/* A file that takes the audio thread's output, written by a thread of its own. */
#ifndef WFX_CARD_RECORDING_H
#define WFX_CARD_RECORDING_H

#include <stdbool.h>

#include <warpfx/effect.h>

#include "host/base/listener.h"

typedef struct wfx_recording wfx_recording;

/* The samples are float, or the nearest that the container holds. Release it with
 * wfx_recording_close(). On failure *out is NULL. Errors: those of wfx_writer_open(). */
wfx_status wfx_recording_open(const char *path, wfx_stream stream, wfx_listener listener,
                              wfx_recording **out, wfx_error *err);

/* Unless it may wait, it drops what the disk has left no room for. [audio-thread] */
void wfx_recording_push(wfx_recording *recording, wfx_bus from, uint32_t frames, bool wait);

/* [any thread] */
uint64_t wfx_recording_dropped_frames(const wfx_recording *recording);

/* Whether writing has failed, after which nothing is recorded.
 * Errors: those of wfx_writer_write() and wfx_writer_commit(). [any thread] */
wfx_status wfx_recording_check(const wfx_recording *recording, wfx_error *err);

/* Moves the file into place with all that was pushed so far. The audio thread need not have
 * stopped. Errors: as wfx_recording_check(). [any thread, any number of times] */
wfx_status wfx_recording_finish(wfx_recording *recording, wfx_error *err);

/* Discards a file that was not finished. Accepts NULL. [processing stopped] */
void wfx_recording_close(wfx_recording *recording);

#endif

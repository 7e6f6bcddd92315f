/* A file that takes the audio thread's output, written by a thread of its own. It is playable under
 * its name from the first eighth of a second, however the run ends. */
#ifndef WFX_CARD_RECORDING_H
#define WFX_CARD_RECORDING_H

#include <stdbool.h>

#include <warpfx/plugin.h>

#include "host/io/writer.h"

typedef struct wfx_recording wfx_recording;

/* The samples are float, or the nearest that the container holds. Release it with
 * wfx_recording_close(). On failure *out is NULL. Errors: those of wfx_writer_open(). */
wfx_status wfx_recording_open(const char *path, wfx_stream stream, wfx_layout layout,
                              bool may_replace, wfx_listener listener, wfx_recording **out,
                              wfx_error *err);

/* Unless it may wait, it drops sound when the disk is too slow and the ring is full. [audio-thread]
 */
void wfx_recording_push(wfx_recording *recording, wfx_bus from, uint32_t frames, bool wait);

/* [any thread] */
uint64_t wfx_recording_frames(const wfx_recording *recording);
uint64_t wfx_recording_dropped_frames(const wfx_recording *recording);

/* Whether writing has failed, after which nothing is recorded.
 * Errors: those of wfx_writer_write() and wfx_writer_commit(). [any thread] */
wfx_status wfx_recording_check(const wfx_recording *recording, wfx_error *err);

/* Completes the file with all that was pushed so far. The audio thread need not have
 * stopped. Errors: as wfx_recording_check(). [any thread, any number of times] */
wfx_status wfx_recording_finish(wfx_recording *recording, wfx_error *err);

/* Valid once it has finished without an error. */
const wfx_writer_totals *wfx_recording_totals(const wfx_recording *recording);

/* A file that was not finished stays as far as it was published. Accepts NULL. [processing stopped]
 */
void wfx_recording_close(wfx_recording *recording);

#endif

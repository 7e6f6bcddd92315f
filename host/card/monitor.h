/* What the control page reads from a player while it plays: its sound and its callback times. It
 * can also start and stop a recording. [main-thread, unless it says otherwise] */
#ifndef WFX_CARD_MONITOR_H
#define WFX_CARD_MONITOR_H

#include "host/base/audio_ring.h"
#include "host/card/recording.h"

enum { WFX_MONITOR_CHANNELS = 8 }; /* at most, of the input and of the output */

/* Do not move it once it is initialized. */
typedef struct wfx_monitor {
    uint32_t inputs, outputs;
    wfx_audio_ring sound; /* the inputs and then the outputs; what does not fit is dropped */
    atomic_bool is_watched;

    _Atomic uint64_t busy_nanoseconds, timed_frames;
    _Atomic float most_seconds_per_frame;

    _Atomic(wfx_recording *) recording;
    atomic_bool is_recording; /* the audio thread may be using the recording that it last saw */
} wfx_monitor;

/* The time that callbacks have taken, as shares of the time that they had. */
typedef struct wfx_callback_load {
    double mean, most;
} wfx_callback_load;

/* Takes a zeroed one, and the chain's channels. Release it with wfx_monitor_release(), even after a
 * failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_monitor_init(wfx_monitor *monitor, uint32_t inputs, uint32_t outputs,
                            wfx_error *err);
void wfx_monitor_release(wfx_monitor *monitor);

/* While it is not watched and has no recording, these do nothing. With `wait`, no sound of a
 * recording is dropped. [audio-thread] */
void wfx_monitor_hear(wfx_monitor *monitor, wfx_bus in, wfx_bus out, uint32_t frames, bool wait);
void wfx_monitor_time(wfx_monitor *monitor, double seconds, uint32_t frames);

/* Since the last call. */
wfx_callback_load wfx_monitor_take_load(wfx_monitor *monitor, uint32_t rate_hz);

/* Records the whole output from the next callback on, or stops for NULL. When it returns, the audio
 * thread no longer uses the previous recording. */
void wfx_monitor_record(wfx_monitor *monitor, wfx_recording *recording);

#endif

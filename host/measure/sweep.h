/* The sound that a measurement plays, with a channel for each output:
 *
 *     silence, mark, pause, sweep of output 1, pause, sweep of output 2, pause, mark, silence
 *
 * A mark is three chirps on all outputs, each 12 dB louder than the last. The first is the level
 * check, and the time between the two gives the recorder's clock. */
#ifndef WFX_MEASURE_SWEEP_H
#define WFX_MEASURE_SWEEP_H

#include <warpfx/host.h>

#include "host/base/listener.h"

enum { WFX_MAX_SWEEP_OUTPUTS = 64 };

typedef struct wfx_sweep_design {
    uint32_t rate_hz, outputs;
    const uint32_t *channels; /* of the sound, from 0, one for each output; NULL for the first */
    double seconds;           /* of each sweep */
    double pause_seconds;     /* which is the longest response that can be measured */
    double level_db;          /* of the peak */
} wfx_sweep_design;

typedef struct wfx_span {
    size_t first, frames;
} wfx_span;

/* Release it with wfx_sweep_release(). */
typedef struct wfx_sweep {
    wfx_clip sound;
    uint32_t
        outputs; /* its channels but for silent ones and copies, in the order of their sweeps */
    struct wfx_swept_output {
        uint32_t channel;
        wfx_span span;
    } sweeps[WFX_MAX_SWEEP_OUTPUTS];
    wfx_span marks[2];   /* of no frames in another program's sweep */
    size_t pause_frames; /* the shortest after a sweep; or SIZE_MAX if nothing follows it */
} wfx_sweep;

/* Release the sound's memory. Errors: WFX_ERR_ARGUMENT if it is past a limit, WFX_ERR_MEMORY. */
wfx_status wfx_sweep_generate(const wfx_sweep_design *design, wfx_clip *out, wfx_error *err);

/* Finds the parts by the silence between them, so a file that is just one sweep will do too.
 * Errors: WFX_ERR_CONTENT for any other sound, and those of wfx_clip_read(). */
wfx_status wfx_sweep_read(const char *path, wfx_listener listener, wfx_sweep *out, wfx_error *err);

/* Call it even after a failure. */
void wfx_sweep_release(wfx_sweep *sweep);

#endif

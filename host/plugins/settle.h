/* Runs silence through new instances until their files are loaded and their fades are over. */
#ifndef WFX_PLUGINS_SETTLE_H
#define WFX_PLUGINS_SETTLE_H

#include "host/plugins/format.h"
#include "host/plugins/own_threads.h"

typedef struct wfx_settling {
    const wfx_plugin_info *info;
    const wfx_plugin_setup *setup;
    void *const *instances;
    size_t instance_count;
    float *const *ports;           /* a block for each input, side chain and output */
    const wfx_thread_watch *watch; /* begun before the instances were made */
    wfx_own_threads *threads;      /* those that all instances share; new ones are added */
    double budget_seconds; /* left for waiting on threads; 0 or less if one never went idle */
    bool skips_polls;      /* set once they have proved slow to poll, and to have nothing to do */
} wfx_settling;

/* Runs about half a second, and `extra_frames`. The length depends on what the plugin asks for, and
 * never on timing. Errors: those of the format's serve(). [set-up] */
wfx_status wfx_settle(wfx_settling *self, uint32_t extra_frames, wfx_error *err);

/* Zeroes the stack that the caller's next call will use. Some plugins, such as swh's Chebyshev
 * distortion, expect their local variables to last from run to run, and what settling leaves there
 * would leave NaN in their filters permanently. [audio-thread] */
void wfx_clear_stack(void);

typedef struct wfx_drift {
    uint32_t frames; /* for which its response went on changing */
    bool silent;     /* it made only zeros */
} wfx_drift;

/* A slow fade does not show in silence, so this plays a repeating noise to one spare instance that
 * wfx_settle() has just run, until the output repeats too. Errors: WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_settle_measure(wfx_settling *self, wfx_drift *drift, wfx_error *err);

#endif

/* What the adapter's two halves share: a guest that is open for a stream, and its paths. */
#ifndef WFX_PLUGINS_ADAPTER_H
#define WFX_PLUGINS_ADAPTER_H

#include <stdatomic.h>

#include "host/plugins/format.h"

/* How the stream's channels reach the inputs of the instances, taken end to end. */
typedef enum wfx_feed {
    WFX_FEED_IN_ORDER, /* inputs that are left over hear silence */
    WFX_FEED_MEAN,     /* every input hears the mean of the channels */
} wfx_feed;

typedef struct wfx_adapted {
    const wfx_guest *guest;
    wfx_guest_setup setup;
    uint32_t instances;
    wfx_feed feed;
    bool whole_blocks; /* every run is of setup.block_frames */
    uint32_t latency_frames;
    atomic_bool latency_moved; /* the one member that a path writes */
} wfx_adapted;

extern const wfx_path wfx_adapter_path;

/* Brings a number within the control's bounds at a rate; false if rounding cannot explain it. */
bool wfx_adapter_bound(const wfx_guest_control *control, uint32_t rate_hz, double *number);

/* Asks an instance of its own, which runs on silence and is then destroyed.
 * Errors: those of instantiate(). [set-up] */
wfx_status wfx_adapter_latency(const wfx_adapted *adapted, const wfx_host *host, uint32_t *frames,
                               wfx_error *err);

#endif

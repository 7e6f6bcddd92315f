/* Runs a hosted plugin's instances, on float32 copies of either domain's samples. */
#ifndef WFX_PLUGINS_ADAPTER_PATH_H
#define WFX_PLUGINS_ADAPTER_PATH_H

#include <stdatomic.h>

#include "host/plugins/hosted.h"

/* How channels reach the inputs of the instances. */
typedef enum wfx_feed {
    WFX_FEED_IN_ORDER, /* through one instance after another; inputs left over get silence */
    WFX_FEED_EACH,     /* the same, but every instance starts from the first channel */
    WFX_FEED_MEAN,     /* every input gets the mean of the channels */
} wfx_feed;

/* The sandbox copies it to a child, so sandbox/message.c must handle every pointer in it. */
typedef struct wfx_adapted {
    const wfx_plugin_info *info;
    wfx_plugin_setup setup;
    uint32_t instances;
    uint32_t channels, sidechain_channels;
    wfx_feed feed, sidechain_feed;
    bool feeds_sidechains; /* the channels go to all inputs, in the plugin's own order */
    bool holds_latency;    /* as in wfx_opening */
    bool whole_blocks;     /* every run is of setup.block_frames */
    bool is_sandboxed;
    wfx_own_threads *shared_threads;

    /* From the probe; wfx_message_probed() lists them. */
    uint32_t latency_frames; /* with any room for it to grow */
    uint32_t tail_frames;    /* as the plugin states it */
    uint32_t drift_frames;   /* of settling, beyond what every plugin gets */
    bool never_idle;         /* a thread of the plugin never went idle, so none is waited for */
    bool skips_polls;        /* as in wfx_settling */

    /* This is the only field that a path writes. */
    atomic_bool is_set[]; /* whether each control has ever been given a value */
} wfx_adapted;

extern const wfx_path wfx_adapter_path;

/* Zeroed but for `info` and `shared_threads`. free() it; NULL if memory ran out. */
wfx_adapted *wfx_adapted_create(wfx_hosted *hosted);

/* Notes that a control has been set, and returns the number that the plugin is to get.
 * [audio-thread] */
double wfx_adapter_take_value(const wfx_adapted *adapted, size_t param, const wfx_value *value);

/* Brings a number within the control's bounds at a rate; false if it was out of bounds by more than
 * a rounding error. */
bool wfx_adapter_bound(const wfx_plugin_control *control, uint32_t rate_hz, double *number);

/* Learns how the plugin settles, and its latency then, from an instance that is afterwards
 * destroyed. Errors: those of instantiate(), and WFX_ERR_CONTENT if it did not take a file.
 * [set-up] */
wfx_status wfx_adapter_probe(wfx_adapted *adapted, const wfx_host *host, wfx_error *err);

/* As wfx_plugins_describe_only(). */
void wfx_adapter_describe_only(double wait_seconds);

#endif

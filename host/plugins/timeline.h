/* The transport of a hosted plugin, and the events that wait for their block. [audio-thread] */
#ifndef WFX_PLUGINS_TIMELINE_H
#define WFX_PLUGINS_TIMELINE_H

#include "host/plugins/format.h"

typedef struct wfx_timed_event {
    int64_t frame; /* of the transport */
    wfx_plugin_event event;
} wfx_timed_event;

typedef struct wfx_timeline {
    wfx_transport transport; /* where the next event or block falls */
    uint32_t rate_hz;
    bool fixed_blocks;
    wfx_timed_event *waiting;
    size_t count;
} wfx_timeline;

/* False if memory ran out. free() `waiting`. [set-up] */
bool wfx_timeline_init(wfx_timeline *self, const wfx_plugin_info *info,
                       const wfx_plugin_setup *setup);

/* Once a block's worth are waiting, MIDI is dropped and a control keeps only its latest value. */
void wfx_timeline_add(wfx_timeline *self, wfx_plugin_event event);

/* Fills the next block, which ends at the next change of a control or after `frames`, and moves the
 * transport past it. */
void wfx_timeline_advance(wfx_timeline *self, uint32_t frames, wfx_plugin_block *block);

#endif

/* A CLAP plugin's timers. Their clock counts the frames that it has processed, so that renders are
 * reproducible. */
#ifndef WFX_PLUGINS_CLAP_TIMERS_H
#define WFX_PLUGINS_CLAP_TIMERS_H

#include <stdatomic.h>

#include "host/plugins/clap/api.h"

enum { WFX_CLAP_MAX_TIMERS = 16 };

/* They start zeroed. A timer's id is its index. */
typedef struct wfx_clap_timers {
    struct {
        uint32_t period_ms;
        _Atomic int64_t due_ms; /* 0 if the id is free */
    } all[WFX_CLAP_MAX_TIMERS];
    _Atomic int64_t now_ms;
} wfx_clap_timers;

/* As CLAP's register_timer() and unregister_timer(). [set-up] */
bool wfx_clap_timers_add(wfx_clap_timers *self, uint32_t period_ms, clap_id *id);
bool wfx_clap_timers_remove(wfx_clap_timers *self, clap_id id);

/* Sets the clock, and returns whether any timer is due. [audio-thread] */
bool wfx_clap_timers_advance(wfx_clap_timers *self, int64_t now_ms);

/* Calls each that is due, once. [set-up] */
void wfx_clap_timers_fire(wfx_clap_timers *self, const clap_plugin_t *plugin);

#endif

#include "host/plugins/clap/timers.h"

bool wfx_clap_timers_add(wfx_clap_timers *self, uint32_t period_ms, clap_id *id)
{
    for (*id = 0; *id < WFX_CLAP_MAX_TIMERS; ++*id) {
        if (self->all[*id].due_ms)
            continue;
        self->all[*id].period_ms = period_ms > 0 ? period_ms : 1;
        self->all[*id].due_ms = self->now_ms + self->all[*id].period_ms;
        return true;
    }
    *id = CLAP_INVALID_ID;
    return false;
}

bool wfx_clap_timers_remove(wfx_clap_timers *self, clap_id id)
{
    return id < WFX_CLAP_MAX_TIMERS && atomic_exchange(&self->all[id].due_ms, 0) != 0;
}

static bool is_due(const wfx_clap_timers *self, clap_id id)
{
    const int64_t due_ms = self->all[id].due_ms;
    return due_ms && due_ms <= self->now_ms;
}

bool wfx_clap_timers_advance(wfx_clap_timers *self, int64_t now_ms)
{
    self->now_ms = now_ms;
    for (clap_id id = 0; id < WFX_CLAP_MAX_TIMERS; id++)
        if (is_due(self, id))
            return true;
    return false;
}

void wfx_clap_timers_fire(wfx_clap_timers *self, const clap_plugin_t *plugin)
{
    for (clap_id id = 0; id < WFX_CLAP_MAX_TIMERS; id++) {
        if (!is_due(self, id))
            continue;
        /* First, as the plugin may remove it. */
        self->all[id].due_ms = self->now_ms + self->all[id].period_ms;
        const clap_plugin_timer_support_t *support =
            plugin->get_extension(plugin, CLAP_EXT_TIMER_SUPPORT);
        if (support)
            support->on_timer(plugin, id);
    }
}

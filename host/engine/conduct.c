#include "host/engine/conduct.h"

#include <string.h>

/* A key with a dot, such as host.state, is not the plugin's own. */
static bool takes_files(const wfx_descriptor *effect)
{
    for (size_t i = 0; i < effect->param_count; i++)
        if (effect->params[i].type == WFX_PARAM_FILES && !strchr(effect->params[i].name, '.'))
            return true;
    return false;
}

static void report_latency(wfx_conduct *conduct, const wfx_slot *slot, wfx_listener listener)
{
    const wfx_entry *entry = slot->entry;
    const bool overruled = entry->host[WFX_KEY_LATENCY].word == WFX_NO_WORD;
    if (conduct->told_of_latency || overruled || !entry->effect->latency_moved ||
        !entry->effect->latency_moved(slot->effect))
        return;
    conduct->told_of_latency = true;
    wfx_tell(listener, WFX_WARNING,
             "%s: %s has changed its latency, and the %u frames that it began with are still "
             "compensated; start again with these settings, or give host.latency",
             wfx_entry_id(entry), entry->plugin->title, slot->shape.latency_frames);
}

static void report_silence(wfx_conduct *conduct, const wfx_entry *entry, wfx_listener listener)
{
    /* Samples that the host silenced are explanation enough. */
    if (conduct->told_of_silence || conduct->told_of_not_finite)
        return;
    conduct->told_of_silence = true;
    wfx_tell(listener, WFX_WARNING, "%s: %s was given sound and made only silence; check %s",
             wfx_entry_id(entry), entry->plugin->title,
             takes_files(entry->effect) ? "that it has a file that it can read" : "its settings");
}

uint64_t wfx_conduct_report(wfx_conduct *conduct, const wfx_slot *slot, uint64_t patience_frames,
                            wfx_listener listener)
{
    const wfx_entry *entry = slot->entry;
    if (!entry->plugin || !slot->effect)
        return 0;
    const uint64_t count = atomic_exchange(&conduct->not_finite, 0);
    if (count && !conduct->told_of_not_finite) {
        conduct->told_of_not_finite = true;
        wfx_tell(listener, WFX_WARNING,
                 "%s: %s made NaN or infinity, silenced in %llu of its samples%s; check its "
                 "settings",
                 wfx_entry_id(entry), entry->plugin->title, (unsigned long long)count,
                 patience_frames ? " so far" : "");
    }
    if (conduct->unanswered_frames > patience_frames)
        report_silence(conduct, entry, listener);
    report_latency(conduct, slot, listener);
    return count;
}

#include "host/graph/instance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/graph/automation.h"
#include "host/graph/controls.h"

double wfx_level_gain(const wfx_value *level)
{
    return level->word == WFX_NO_WORD ? pow(10, level->number / 20) : 0;
}

bool wfx_effect_takes_events(const wfx_descriptor *effect)
{
    return effect->reference->glide && effect->cpu->glide && (!effect->gpu || effect->gpu->glide);
}

wfx_status wfx_instance_blame(const wfx_instance *instance, wfx_status status, wfx_error *err)
{
    const char *origin = instance->entry->origin;
    if (status != WFX_OK)
        wfx_error_set(err, "%s%s%s: %s", origin ? origin : "", origin ? ": " : "",
                      wfx_entry_id(instance->entry), err->message);
    return status;
}

/* Checks these values, and updates `all` so that it covers them too. */
static wfx_status check_values(const wfx_open_effect *open, const wfx_value *values,
                               double tempo_bpm, wfx_glide_check *all, wfx_error *err)
{
    const wfx_descriptor *effect = open->opening.effect;
    wfx_glide_check check = {true, open->shape.tail_frames, open->shape.decay_frames, UINT32_MAX};
    wfx_opening opening = open->opening;
    opening.values = values;
    opening.tempo_bpm = tempo_bpm;
    const wfx_status status = effect->check_glide && opening.may_glide
                                  ? effect->check_glide(open->effect, &opening, &check, err)
                                  : WFX_OK;
    const uint64_t lasting_frames =
        wfx_max(all->tail_frames - all->decay_frames, check.tail_frames - check.decay_frames);
    all->possible = all->possible && check.possible;
    all->decay_frames = wfx_max(all->decay_frames, check.decay_frames);
    all->tail_frames = lasting_frames + all->decay_frames;
    all->max_slack_frames = (uint32_t)wfx_min(all->max_slack_frames, check.max_slack_frames);
    return status;
}

/* Checks the values at every automation point. */
static wfx_status check_automation(const wfx_instance *instance, const wfx_open_effect *open,
                                   wfx_glide_check *all, wfx_error *err)
{
    const wfx_entry *entry = instance->entry;
    for (const wfx_automation *timed = entry->automation; timed; timed = timed->next)
        if (timed->key >= WFX_KEY_COUNT && !wfx_effect_takes_events(entry->effect))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s cannot be automated, as the plugin has no glide(); set it, or use "
                            "a later build of the plugin",
                            wfx_key_param(entry, timed->key)->name);
    const size_t bytes = entry->effect->param_count * sizeof *entry->values;
    wfx_value *values = malloc(bytes + 1);
    wfx_status status = values ? WFX_OK : wfx_out_of_memory(err);
    if (values)
        memcpy(values, entry->values, bytes);
    for (const wfx_automation *timed = entry->automation; timed; timed = timed->next) {
        for (size_t i = 0; timed->key >= WFX_KEY_COUNT && i < timed->count && status == WFX_OK;
             i++) {
            const wfx_point point = timed->points[i];
            for (const wfx_automation *each = entry->automation; each; each = each->next)
                if (each->key >= WFX_KEY_COUNT)
                    values[each->key - WFX_KEY_COUNT].number =
                        each == timed ? point.number
                                      : wfx_points_at(each->points, each->count, point.seconds);
            status = check_values(open, values, instance->tempo_bpm, all, err);
            if (status == WFX_OK && !all->possible)
                status =
                    wfx_fail(err, WFX_ERR_CONTENT,
                             "%s cannot glide to %g at %g s; automate it over a smaller "
                             "range, or set it",
                             wfx_key_param(entry, timed->key)->name, point.number, point.seconds);
        }
    }
    free(values);
    return status;
}

/* host.latency and host.tail override what the plugin reports. */
static wfx_status overrule_plugin(const wfx_entry *entry, uint32_t rate_hz, wfx_shape *shape,
                                  wfx_error *err)
{
    const wfx_value *latency = &entry->host[WFX_KEY_LATENCY];
    const wfx_value *tail = &entry->host[WFX_KEY_TAIL];
    if (tail->word == WFX_NO_WORD) {
        shape->tail_frames = (uint64_t)llround(tail->number * rate_hz);
        shape->decay_frames = 0;
        shape->tail_is_cap = false;
    }
    if (latency->word == WFX_NO_WORD)
        return wfx_latency_parse(latency->texts[0], rate_hz, &shape->latency_frames, err);
    if (shape->latency_frames > WFX_MAX_BLOCK_FRAMES)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s reports a latency of %u frames, which cannot be right; give the true "
                        "one as host.latency",
                        entry->plugin->title, shape->latency_frames);
    return WFX_OK;
}

bool wfx_instance_has_own_values(const wfx_instance *instance, const wfx_open_effect *open)
{
    const wfx_entry *entry = instance->entry;
    for (size_t i = 0; i < entry->effect->param_count; i++)
        if (entry->effect->params[i].glides &&
            !wfx_values_equal(&entry->values[i], &open->values[i]))
            return false;
    return instance->tempo_bpm == open->opening.tempo_bpm;
}

wfx_status wfx_instance_fit(wfx_instance *instance, const wfx_open_effect *open, bool *fits,
                            wfx_error *err)
{
    const wfx_entry *entry = instance->entry;
    wfx_glide_check check = {true, .max_slack_frames = instance->max_slack_frames};
    wfx_status status = check_values(open, entry->values, instance->tempo_bpm, &check, err);
    *fits = status == WFX_OK && (wfx_instance_has_own_values(instance, open) ||
                                 (check.possible && open->opening.may_glide));
    check.possible = true;
    if (*fits && entry->automation)
        status = check_automation(instance, open, &check, err);
    if (!*fits || status != WFX_OK)
        return status;

    wfx_shape shape = open->shape;
    shape.tail_frames = check.tail_frames;
    shape.decay_frames = check.decay_frames;
    shape.rate_hz = shape.rate_hz ? shape.rate_hz : open->opening.input.rate_hz;
    if (entry->plugin)
        status = overrule_plugin(entry, shape.rate_hz, &shape, err);
    instance->shape = shape;
    instance->max_slack_frames = check.max_slack_frames;
    return status;
}

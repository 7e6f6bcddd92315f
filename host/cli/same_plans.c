#include "host/cli/same_plans.h"

#include "host/base/backend.h"
#include "host/graph/entry.h"
#include "host/graph/value.h"

/* A plugin of another format has one path, which serves the reference too. */
static bool same_code(const wfx_descriptor *effect, wfx_backend a, wfx_backend b)
{
    return a == b ||
           (!wfx_backend_is_gpu(a) && !wfx_backend_is_gpu(b) && effect->reference == effect->cpu);
}

static bool same_automation(const wfx_automation *a, const wfx_automation *b)
{
    for (; a && b; a = a->next, b = b->next) {
        bool same = a->key == b->key && a->count == b->count;
        for (size_t i = 0; same && i < a->count; i++)
            same = a->points[i].seconds == b->points[i].seconds &&
                   a->points[i].number == b->points[i].number;
        if (!same)
            return false;
    }
    return a == b;
}

static bool same_work(const wfx_placement *a, const wfx_placement *b)
{
    const wfx_descriptor *effect = a->entry->effect;
    bool same = effect == b->entry->effect && a->depth == b->depth &&
                (!effect || same_code(effect, a->backend, b->backend));
    for (wfx_host_key key = 0; same && key < WFX_KEY_COUNT; key++)
        same = key == WFX_KEY_ID || wfx_values_equal(&a->entry->host[key], &b->entry->host[key]);
    for (size_t i = 0; same && effect && i < effect->param_count; i++)
        same = wfx_values_equal(&a->entry->values[i], &b->entry->values[i]);
    return same && same_automation(a->entry->automation, b->entry->automation);
}

/* The first placement that is not bypassed from *index on, or NULL. */
static const wfx_placement *next_active(const wfx_plan *plan, size_t *index)
{
    while (*index < plan->placement_count)
        if (!plan->placements[(*index)++].bypassed)
            return &plan->placements[*index - 1];
    return NULL;
}

wfx_status cli_refuse_same_plans(const wfx_plan *a, const wfx_plan *b, wfx_error *err)
{
    size_t index_a = 0, index_b = 0;
    const wfx_placement *in_a, *in_b;
    do {
        in_a = next_active(a, &index_a);
        in_b = next_active(b, &index_b);
    } while (in_a && in_b && same_work(in_a, in_b));
    if (in_a || in_b)
        return WFX_OK;

    wfx_phrase cause = {0};
    if (!a->alters)
        wfx_phrase_add(&cause, "no effect is active");
    else if (a->backend == b->backend)
        wfx_phrase_add(&cause, "both are one chain on %s", wfx_backend_names[a->backend]);
    else
        wfx_phrase_add(&cause, "no effect of the chain has separate paths for %s and %s",
                       wfx_backend_names[a->backend], wfx_backend_names[b->backend]);
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "A and B would run the very same code, since %s; name other back ends with "
                    "--a and --b, or two chains with --a-preset and --b-preset",
                    cause.text);
}

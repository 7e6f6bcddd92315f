#include "host/plan/place.h"

bool wfx_names_backend(const wfx_graph *graph, wfx_backend chosen, wfx_backend backend)
{
    bool named = chosen == backend;
    for (const wfx_instance *each = graph->instances; each < graph->instances + graph->count;
         each++)
        named = named || (!each->bypassed && wfx_instance_backend(each, chosen) == backend);
    return named;
}

/* A visit has one input and one output, at the stream's rate. */
bool wfx_can_share_visit(const wfx_instance *instance, const wfx_placement *placements)
{
    return wfx_backend_is_gpu(placements[instance->index].backend) && instance->bus == WFX_NO_BUS &&
           (!instance->open || instance->shape.rate_hz == instance->open->opening.input.rate_hz);
}

/* A group mixes on a GPU only if all its members run there. A plugin's output must return to the
 * host, to be checked for NaN. */
static void place_series(const wfx_plan_request *request, const wfx_instance *instance,
                         wfx_backend inherited, wfx_placement *placements)
{
    for (; instance; instance = instance->next) {
        const wfx_descriptor *effect = instance->entry->effect;
        wfx_backend backend = wfx_instance_backend(instance, inherited);
        place_series(request, instance->members, backend, placements);
        const bool has_path = !effect || (effect->gpu && !instance->shape.cpu_only);
        bool stays = !wfx_backend_is_gpu(backend) ||
                     (has_path && !(request->lost[backend] && request->covers));
        for (const wfx_instance *member = instance->members; member; member = member->next)
            if (wfx_backend_is_gpu(backend) && !member->bypassed)
                stays = stays && placements[member->index].backend == backend &&
                        wfx_can_share_visit(member, placements) && !member->entry->plugin;
        placements[instance->index] =
            (wfx_placement){wfx_entry_id(instance->entry),
                            wfx_effect_name(effect),
                            instance->depth,
                            instance->bypassed,
                            stays && !instance->bypassed ? backend : WFX_BACKEND_CPU,
                            instance->inputs,
                            instance->outputs,
                            .entry = instance->entry};
    }
}

void wfx_place(const wfx_graph *graph, const wfx_plan_request *request, wfx_placement *placements)
{
    place_series(request, graph->count ? graph->instances : NULL, request->backend, placements);
}

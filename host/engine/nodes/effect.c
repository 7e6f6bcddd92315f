#include "host/engine/nodes/nodes.h"

typedef struct effect_node {
    wfx_node node;
    const wfx_path *path;
    const void *effect;
    wfx_stage stage;
    void *state;
} effect_node;

static wfx_status start(wfx_node *node, wfx_error *err)
{
    effect_node *self = (effect_node *)node;
    const wfx_setup setup = {.host = node->host,
                             .gpu = node->device ? &node->device->gpu : NULL,
                             .stage = self->stage,
                             .max_frames = node->site.max_frames};
    return self->path->start(self->effect, &setup, &self->state, err);
}

static wfx_status process(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    const effect_node *self = (effect_node *)node;
    return self->path->process(self->state, in, out, frames, err);
}

static void stop(wfx_node *node)
{
    const effect_node *self = (effect_node *)node;
    if (self->state)
        self->path->stop(self->state);
}

wfx_node *wfx_effect_node(wfx_site site, const wfx_slot *slot, wfx_stage stage)
{
    static const wfx_node_class class = {start, process, stop};
    effect_node *self = wfx_node_create(sizeof *self, &class, site, NULL);
    if (!self)
        return NULL;
    self->path = slot->entry->effect->paths[wfx_domain_of(site.backend)];
    self->effect = slot->effect;
    self->stage = stage;

    wfx_node *node = &self->node;
    node->inputs = wfx_slot_sends(slot);
    node->outputs = slot->shape.outputs;
    node->latency_frames = slot->shape.latency_frames;
    const uint64_t bytes = stage.fixed_bytes + stage.bytes_per_frame * site.max_frames;
    node->cost = wfx_backend_is_gpu(site.backend)
                     ? (wfx_cost){.device_bytes = bytes, .gpu_flops = stage.flops_per_frame}
                     : (wfx_cost){.host_bytes = bytes, .cpu_flops = stage.flops_per_frame};
    return node;
}

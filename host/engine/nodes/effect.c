#include "host/engine/costs.h"
#include "host/engine/nodes/nodes.h"

typedef struct effect_node {
    wfx_node node;
    const wfx_path *path;
    const void *effect;
    const wfx_slot *slot; /* NULL for a part */
    wfx_stage stage;
    void *state;
} effect_node;

static wfx_status start(wfx_node *node, wfx_error *err)
{
    effect_node *self = (effect_node *)node;
    const wfx_setup setup = {.host = node->host,
                             .gpu = node->device ? &node->device->gpu : NULL,
                             .stage = self->stage,
                             .rate_hz = node->runtime->rate_hz,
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

/* Every path that is deferred has a reset(), so only offline does one have to start anew. */
static wfx_status reset(wfx_node *node, wfx_error *err)
{
    effect_node *self = (effect_node *)node;
    if (self->path->reset)
        return self->path->reset(self->state, err);
    stop(node);
    self->state = NULL;
    return start(node, err);
}

static bool glide(wfx_node *node, const wfx_edit *edit)
{
    const effect_node *self = (effect_node *)node;
    if (!self->slot || !wfx_slot_is(self->slot, edit->entry))
        return false;
    const wfx_descriptor *effect = edit->entry->effect;
    for (size_t i = 0; i < effect->param_count; i++)
        if (edit->key == WFX_KEY_COUNT + i)
            return effect->params[i].glides && edit->value.word == WFX_NO_WORD && self->path->set &&
                   self->path->set(self->state, i, edit->value.number);
    return false;
}

static wfx_cost cost_of(wfx_site site, const effect_node *self, wfx_largest_buffer *largest_buffer)
{
    const wfx_stage *stage = &self->stage;
    const uint64_t bytes = stage->fixed_bytes + stage->bytes_per_frame * site.max_frames;
    if (!wfx_backend_is_gpu(site.backend))
        return (wfx_cost){.host_bytes = bytes, .cpu_seconds = wfx_cpu_seconds(stage)};

    /* A stage that does not say what it streams is taken to pass over all its memory each call. */
    const double streamed = stage->streamed_bytes_per_frame;
    const uint64_t largest =
        largest_buffer ? largest_buffer(self->effect, stage, site.max_frames) : bytes;
    return (wfx_cost){.device_bytes = bytes,
                      .largest_buffer_bytes = largest,
                      .gpu_flops = stage->flops_per_frame,
                      .gpu_bytes = streamed > 0 ? streamed : (double)bytes / site.max_frames,
                      .gpu_calls = 1.0 / site.max_frames};
}

static effect_node *create(wfx_site site, const wfx_path *path, const void *effect, wfx_stage stage)
{
    static const wfx_node_class class = {start, process, stop, reset, glide};
    effect_node *self = wfx_node_create(sizeof *self, &class, site, NULL);
    if (!self)
        return NULL;
    self->path = path;
    self->effect = effect;
    self->stage = stage;
    return self;
}

wfx_node *wfx_effect_node(wfx_site site, const wfx_slot *slot, wfx_stage stage)
{
    effect_node *self = create(site, wfx_path_in(slot->entry->effect, wfx_domain_of(site.backend)),
                               slot->effect, stage);
    if (!self)
        return NULL;
    self->slot = slot;
    self->node.cost = cost_of(site, self, slot->entry->effect->largest_buffer);
    if (slot->entry->plugin)
        self->node.cost.plugin_calls = self->node.cost.gpu_calls;
    self->node.inputs = wfx_slot_sends(slot);
    self->node.outputs = slot->shape.outputs;
    self->node.latency_frames = slot->shape.latency_frames;
    return &self->node;
}

wfx_node *wfx_part_node(wfx_site site, const wfx_part *part, wfx_stage stage)
{
    effect_node *self =
        create(site, wfx_backend_is_gpu(site.backend) ? part->gpu : part->cpu, part->effect, stage);
    if (!self)
        return NULL;
    self->node.cost = cost_of(site, self, part->largest_buffer);
    self->node.inputs = part->inputs;
    self->node.outputs = part->outputs;
    return &self->node;
}

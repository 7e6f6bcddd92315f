#include <stdlib.h>

#include "host/base/memory.h"
#include "host/engine/nodes/nodes.h"

typedef struct parts_node {
    wfx_node node;
    const wfx_slot *slot;
    wfx_part *parts;
    size_t count;
} parts_node;

/* A part of one-frame blocks overwrites `out`; the deferred stages add to it. */
static wfx_status process(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    if (((parts_node *)node)->parts[0].block_frames > 1)
        wfx_bus_clear(out, frames);

    wfx_status status = WFX_OK;
    for (wfx_node *child = node->child; child && status == WFX_OK; child = child->next)
        status = wfx_node_process(child, in, out, frames, err);
    return status;
}

/* Only those that split() made own their effects. */
static void free_parts(const wfx_slot *slot, wfx_part *parts, size_t count)
{
    for (size_t i = 0; slot->entry->effect->split && i < count; i++)
        free(parts[i].effect);
    free(parts);
}

static void stop(wfx_node *node)
{
    /* The parts' effects must outlive their nodes. */
    wfx_node_destroy(node->child);
    node->child = NULL;
    const parts_node *self = (parts_node *)node;
    free_parts(self->slot, self->parts, self->count);
}

wfx_node *wfx_parts_node(wfx_site site, const wfx_slot *slot, wfx_part *parts, size_t count,
                         uint32_t bought_frames, wfx_node *first)
{
    static const wfx_node_class class = {.process = process, .stop = stop};
    parts_node *self = first ? wfx_node_create(sizeof *self, &class, site, first) : NULL;
    if (!self) {
        free_parts(slot, parts, count);
        return NULL;
    }
    self->slot = slot;
    self->parts = parts;
    self->count = count;
    self->node.inputs = wfx_slot_sends(slot);
    self->node.outputs = slot->shape.outputs;
    self->node.latency_frames = (uint64_t)slot->shape.latency_frames + bought_frames;
    return &self->node;
}

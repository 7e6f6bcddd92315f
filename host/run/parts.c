/* A live effect is the sum of its parts. */
#include "host/base/memory.h"
#include "host/run/nodes.h"

typedef struct parts_node {
    wfx_node node;
    bool overwrites;
} parts_node;

static wfx_status process(wfx_node *node, const wfx_call *call)
{
    if (!((parts_node *)node)->overwrites)
        wfx_bus_clear(call->out, call->frames);
    wfx_status status = WFX_OK;
    for (wfx_node *child = node->child; child && status == WFX_OK; child = child->next) {
        status = wfx_node_process(child, call);
        /* The last part decides, and one that adds is never known to be finite. */
        node->is_finite = child->is_finite;
    }
    return status;
}

wfx_node *wfx_parts_node(wfx_site site, uint32_t inputs, uint32_t outputs, bool overwrites,
                         wfx_node *first)
{
    static const wfx_node_class class = {.process = process};
    parts_node *self = first ? wfx_node_create(sizeof *self, &class, site, first) : NULL;
    if (!self)
        return NULL;
    self->overwrites = overwrites;
    self->node.inputs = inputs;
    self->node.outputs = outputs;
    for (const wfx_node *part = first; part->next; part = part->next) {
        wfx_cost_add(&self->node.cost, part->next->cost);
        if (part->queues)
            part->queues->next = part->next->queues;
    }
    return &self->node;
}

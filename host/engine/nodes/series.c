#include "host/engine/nodes/nodes.h"

/* The children write to two buses by turns, and the last one to `out`. */
static wfx_status process(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    wfx_status status = WFX_OK;
    size_t turn = 0;
    for (wfx_node *child = node->child; child && status == WFX_OK; child = child->next) {
        wfx_bus to = child->next ? node->buses[turn++ % 2] : out;
        to.channels = child->outputs;
        status = wfx_node_process(child, in, to, frames, err);
        in = to;
    }
    return status;
}

wfx_node *wfx_series_node(wfx_site site, uint32_t inputs, wfx_node *first)
{
    if (!first)
        return wfx_delay_node(site, inputs, 0);
    if (!first->next)
        return first;

    static const wfx_node_class class = {.process = process};
    wfx_node *node = wfx_node_create(sizeof *node, &class, site, first);
    if (!node)
        return NULL;

    uint32_t widest[2] = {0, 0};
    size_t turn = 0;
    for (const wfx_node *child = first->next; child; child = child->next, turn ^= 1) {
        if (child->inputs > widest[turn])
            widest[turn] = child->inputs;
        node->outputs = child->outputs;
        node->latency_frames += child->latency_frames;
    }
    for (size_t i = 0; i < 2; i++)
        wfx_node_reserve(node, i, wfx_domain_of(site.backend), widest[i], site.max_frames);
    return node;
}

#include "host/engine/nodes/mixer.h"
#include "host/engine/nodes/nodes.h"

enum { CHILD_IN, CHILD_OUT };

static wfx_status process(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    wfx_bus_copy(node->host, node->buses[CHILD_IN], in, frames);
    const wfx_status status =
        wfx_node_process(node->child, node->buses[CHILD_IN], node->buses[CHILD_OUT], frames, err);
    wfx_bus_copy(node->host, out, node->buses[CHILD_OUT], frames);
    return status;
}

wfx_node *wfx_convert_node(wfx_site site, wfx_node *child)
{
    static const wfx_node_class class = {.process = process};
    wfx_node *node = child ? wfx_node_create(sizeof *node, &class, site, child) : NULL;
    if (!node)
        return NULL;
    const wfx_domain domain = wfx_domain_of(child->site.backend);
    wfx_node_reserve(node, CHILD_IN, domain, node->inputs, site.max_frames);
    wfx_node_reserve(node, CHILD_OUT, domain, node->outputs, site.max_frames);
    return node;
}

#include "host/engine/early_rack.h"

static bool opens_plugin(const wfx_entry *entry)
{
    for (; entry; entry = entry->next)
        if (entry->host[WFX_KEY_BYPASS].number == 0 &&
            (entry->plugin || opens_plugin(entry->members)))
            return true;
    return false;
}

wfx_status wfx_early_rack_open(const wfx_graph_spec *spec, wfx_stream input, wfx_layout layout,
                               unsigned threads, wfx_listener listener, wfx_early_rack *out,
                               wfx_error *err)
{
    *out = (wfx_early_rack){0};
    const bool only_tried = opens_plugin(spec->first);
    wfx_status status = wfx_spec_copy(spec, &out->spec, err);
    if (status == WFX_OK)
        status = wfx_services_start(&out->services, threads,
                                    only_tried ? (wfx_listener){0} : listener, err);
    if (status == WFX_OK)
        status = wfx_rack_open(out->spec, input, layout, 0, &out->services, &out->rack, err);
    out->outputs = out->rack.shape.outputs;
    out->layout = out->rack.layout;
    if (only_tried)
        wfx_rack_close(&out->rack);
    wfx_services_stop(&out->services);
    return status;
}

void wfx_early_rack_close(wfx_early_rack *early)
{
    wfx_rack_close(&early->rack);
    wfx_spec_destroy(early->spec);
}

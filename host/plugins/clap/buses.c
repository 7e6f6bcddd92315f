#include "host/plugins/clap/buses.h"

#include <stdlib.h>

static wfx_status read_ports(wfx_clap_buses *buses, const wfx_clap_session *session, bool input,
                             wfx_error *err)
{
    const clap_plugin_audio_ports_t *ports = wfx_clap_extension(session, CLAP_EXT_AUDIO_PORTS);
    buses->port_count = ports ? ports->count(session->plugin, input) : 0;
    buses->ports = calloc((size_t)buses->port_count + 1, sizeof *buses->ports);
    if (!buses->ports)
        return wfx_out_of_memory(err);
    for (uint32_t i = 0; i < buses->port_count; i++) {
        clap_audio_port_info_t info = {0};
        if (!ports->get(session->plugin, i, input, &info) ||
            !wfx_channel_table_add_bus(&buses->table, i == 0, info.channel_count))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "the plugin's audio ports are wrongly described; use another plugin");
        buses->ports[i].channel_count = info.channel_count;
    }
    return WFX_OK;
}

wfx_status wfx_clap_buses_init(wfx_clap_buses *buses, const wfx_clap_session *session, bool input,
                               uint32_t block_frames, wfx_error *err)
{
    wfx_status status = read_ports(buses, session, input, err);
    if (status == WFX_OK)
        status = wfx_channel_table_allocate(&buses->table, block_frames, err);
    float **next = buses->table.channels;
    for (uint32_t i = 0; status == WFX_OK && i < buses->port_count; i++) {
        buses->ports[i].data32 = next;
        next += buses->ports[i].channel_count;
    }
    return status;
}

void wfx_clap_buses_release(wfx_clap_buses *buses)
{
    free(buses->ports);
    wfx_channel_table_release(&buses->table);
}

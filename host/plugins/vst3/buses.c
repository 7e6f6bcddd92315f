#include "host/plugins/vst3/buses.h"

#include "host/plugins/vst3/text.h"

static wfx_status refuse(wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "the plugin's audio buses are wrongly described; use another plugin");
}

wfx_status wfx_vst3_buses_read(wfx_vst3_buses *buses, const wfx_vst3_session *session,
                               int32_t direction, wfx_plugin_info *info, wfx_error *err)
{
    struct v3_component **component = session->component;
    buses->direction = direction;
    buses->count = (*component)->get_bus_count(component, V3_AUDIO, direction);
    if (buses->count < 0 || buses->count > WFX_VST3_MAX_BUSES)
        return refuse(err);
    for (int32_t i = 0; i < buses->count; i++) {
        struct v3_bus_info bus = {0};
        if ((*component)->get_bus_info(component, V3_AUDIO, direction, i, &bus) != V3_OK ||
            !wfx_channel_table_add_bus(&buses->table, i == 0, (uint32_t)bus.channel_count))
            return refuse(err);
        (*session->processor)
            ->get_bus_arrangement(session->processor, direction, i, &buses->speakers[i]);
        buses->buffers[i].num_channels = bus.channel_count;
        const wfx_audio_port port = {.channels = (uint32_t)bus.channel_count,
                                     .is_input = direction == V3_INPUT,
                                     .is_main = i == 0};
        if (info && !wfx_plugin_info_add_port(info, wfx_vst3_read_text(bus.bus_name).text, port))
            return wfx_out_of_memory(err);
    }
    return WFX_OK;
}

wfx_status wfx_vst3_buses_allocate(wfx_vst3_buses *buses, uint32_t block_frames, wfx_error *err)
{
    const wfx_status status = wfx_channel_table_allocate(&buses->table, block_frames, err);
    float **next = buses->table.channels;
    for (int32_t i = 0; status == WFX_OK && i < buses->count; i++) {
        buses->buffers[i].channel_buffers_32 = next;
        next += buses->buffers[i].num_channels;
    }
    return status;
}

void wfx_vst3_buses_release(wfx_vst3_buses *buses)
{
    wfx_channel_table_release(&buses->table);
    *buses = (wfx_vst3_buses){0};
}

void wfx_vst3_buses_activate(const wfx_vst3_buses *buses, const wfx_vst3_session *session, bool all)
{
    struct v3_component **component = session->component;
    for (int32_t i = 0; i < buses->count; i++)
        (*component)->activate_bus(component, V3_AUDIO, buses->direction, i, all || i == 0);
}

void wfx_vst3_buses_connect(wfx_vst3_buses *buses, float *const *buffers, uint32_t count,
                            uint32_t frames)
{
    wfx_channel_table_connect(&buses->table, buffers, count, frames);
    for (int32_t i = 0; i < buses->count; i++)
        buses->buffers[i].channel_silence_bitset = 0;
}

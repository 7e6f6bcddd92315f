#include "host/plugins/clap/buses.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#include "host/base/memory.h"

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
            info.channel_count > WFX_MAX_CHANNELS - buses->spare_channels)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "the plugin's audio ports are wrongly described; use another plugin");
        buses->ports[i].channel_count = info.channel_count;
        *(i == 0 ? &buses->main_channels : &buses->spare_channels) += info.channel_count;
    }
    return WFX_OK;
}

wfx_status wfx_clap_buses_init(wfx_clap_buses *buses, const wfx_clap_session *session, bool input,
                               uint32_t block_frames, wfx_error *err)
{
    const wfx_status status = read_ports(buses, session, input, err);
    if (status != WFX_OK)
        return status;
    buses->channels =
        calloc(buses->main_channels + buses->spare_channels + 1, sizeof *buses->channels);
    if (buses->spare_channels > 0)
        buses->spare = wfx_memory_bus(WFX_DOMAIN_F32, buses->spare_channels, block_frames);
    if (!buses->channels || (buses->spare_channels > 0 && !buses->spare.f32))
        return wfx_out_of_memory(err);

    for (uint32_t i = 0; i < buses->spare_channels; i++) {
        float *samples = buses->spare.f32 + i * buses->spare.stride;
        /* Touched now, so that the audio thread takes no page fault. */
        buses->channels[buses->main_channels + i] =
            memset(samples, 0, block_frames * sizeof(float));
    }
    float **next = buses->channels;
    for (uint32_t i = 0; i < buses->port_count; i++) {
        buses->ports[i].data32 = next;
        next += buses->ports[i].channel_count;
    }
    return WFX_OK;
}

void wfx_clap_buses_release(wfx_clap_buses *buses)
{
    free(buses->ports);
    free(buses->channels);
    wfx_memory_release(buses->spare.f32);
}

void wfx_clap_buses_connect(wfx_clap_buses *buses, float *const *channels, uint32_t count,
                            uint32_t frames)
{
    for (uint32_t i = 0; i < buses->main_channels + buses->spare_channels; i++)
        buses->channels[i] =
            i < count ? channels[i] : memset(buses->channels[i], 0, frames * sizeof(float));
}

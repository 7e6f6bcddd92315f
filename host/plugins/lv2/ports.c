/* What each of an LV2 plugin's ports is for. */
#include <lv2/atom/atom.h>
#include <lv2/midi/midi.h>
#include <lv2/patch/patch.h>
#include <lv2/port-groups/port-groups.h>
#include <lv2/resize-port/resize-port.h>
#include <lv2/time/time.h>
#include <math.h>
#include <stdlib.h>

#include "host/plugins/lv2/plugin.h"

/* The minimum has room for a block's events, and a message that holds the longest path. */
enum { MIN_EVENT_BYTES = 1 << 17, MAX_EVENT_BYTES = 1 << 28 };

static bool is_optional(const LilvNode *port)
{
    return wfx_lv2_has_value(port, LV2_CORE__portProperty, LV2_CORE__connectionOptional);
}

static bool is_side_chain(const LilvPlugin *lilv, const LilvNode *port)
{
    LilvNode *group = wfx_lv2_get(port, LV2_PORT_GROUPS__group);
    LilvNode *served = group ? wfx_lv2_get(group, LV2_PORT_GROUPS__sideChainOf) : NULL;
    LilvNode *main_group = wfx_lv2_get(lilv_plugin_get_uri(lilv), LV2_PORT_GROUPS__mainInput);
    const bool side_chain =
        wfx_lv2_has_value(port, LV2_CORE__portProperty, LV2_CORE_PREFIX "isSideChain") || served ||
        (main_group && is_optional(port) && !lilv_node_equals(group, main_group));
    lilv_node_free(main_group);
    lilv_node_free(served);
    lilv_node_free(group);
    return side_chain;
}

static wfx_lv2_role role_of(const LilvPlugin *lilv, const LilvPort *port)
{
    const LilvNode *node = lilv_port_get_node(lilv, port);
    const bool input = lilv_port_is_a(lilv, port, wfx_lv2_node(LV2_CORE__InputPort));
    if (lilv_port_is_a(lilv, port, wfx_lv2_node(LV2_CORE__ControlPort)))
        return wfx_lv2_has_value(node, LV2_CORE__designation, LV2_CORE__freeWheeling)
                   ? WFX_LV2_FREEWHEEL
                   : WFX_LV2_VALUE;
    if (lilv_port_is_a(lilv, port, wfx_lv2_node(LV2_CORE__AudioPort))) {
        if (!input)
            return WFX_LV2_AUDIO_OUT;
        return is_side_chain(lilv, node) ? WFX_LV2_SIDECHAIN_IN : WFX_LV2_AUDIO_IN;
    }
    if (lilv_port_is_a(lilv, port, wfx_lv2_node(LV2_CORE__CVPort)))
        return input ? WFX_LV2_CV_IN : WFX_LV2_SIGNAL_OUT;
    if (lilv_port_is_a(lilv, port, wfx_lv2_node(LV2_ATOM__AtomPort)))
        return input ? WFX_LV2_EVENTS_IN : WFX_LV2_EVENTS_OUT;
    return WFX_LV2_UNUSED;
}

static void note_special(wfx_lv2_plugin *plugin, uint32_t index, const LilvNode *port)
{
    const wfx_lv2_role role = plugin->roles[index];
    if (role == WFX_LV2_VALUE &&
        (wfx_lv2_has_value(port, LV2_CORE__designation, LV2_CORE__latency) ||
         wfx_lv2_has_value(port, LV2_CORE__portProperty, LV2_CORE__reportsLatency)))
        plugin->latency_port = index;

    if (role == WFX_LV2_EVENTS_IN &&
        (plugin->message_port == WFX_LV2_NO_PORT ||
         wfx_lv2_has_value(port, LV2_CORE__designation, LV2_CORE__control) ||
         wfx_lv2_has_value(port, LV2_ATOM__supports, LV2_PATCH__Message)))
        plugin->message_port = index;

    if (role == WFX_LV2_EVENTS_IN && plugin->midi_port == WFX_LV2_NO_PORT &&
        wfx_lv2_has_value(port, LV2_ATOM__supports, LV2_MIDI__MidiEvent))
        plugin->midi_port = index;
    if (role == WFX_LV2_EVENTS_IN &&
        wfx_lv2_has_value(port, LV2_ATOM__supports, LV2_TIME__Position))
        plugin->position_port = index;
    if (role == WFX_LV2_VALUE &&
        wfx_lv2_has_value(port, LV2_CORE__designation, LV2_TIME__beatsPerMinute))
        plugin->tempo_port = index;

    const double bytes = wfx_lv2_take_number(wfx_lv2_get(port, LV2_RESIZE_PORT__minimumSize), 0);
    plugin->event_bytes = (uint32_t)fmin(fmax(bytes, plugin->event_bytes), MAX_EVENT_BYTES);
}

static bool list_audio_port(const LilvPlugin *lilv, const LilvPort *port, wfx_lv2_role role,
                            wfx_plugin_info *info)
{
    if (!lilv_port_is_a(lilv, port, wfx_lv2_node(LV2_CORE__AudioPort)))
        return true;
    LilvNode *name = lilv_port_get_name(lilv, port);
    const bool listed = wfx_plugin_info_add_port(
        info, lilv_node_as_string(name ? name : lilv_port_get_symbol(lilv, port)),
        (wfx_audio_port){.channels = 1,
                         .is_input = role != WFX_LV2_AUDIO_OUT,
                         .is_main = role != WFX_LV2_SIDECHAIN_IN});
    lilv_node_free(name);
    return listed;
}

wfx_status wfx_lv2_describe_ports(wfx_lv2_plugin *plugin, wfx_plugin_info *info, wfx_error *err)
{
    const LilvPlugin *lilv = plugin->lilv;
    plugin->port_count = lilv_plugin_get_num_ports(lilv);
    if (plugin->port_count == 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the plugin's ports are wrongly described; install it again");
    plugin->roles = calloc(plugin->port_count, sizeof *plugin->roles);
    if (!plugin->roles)
        return wfx_out_of_memory(err);
    plugin->latency_port = plugin->tempo_port = WFX_LV2_NO_PORT;
    plugin->message_port = plugin->midi_port = plugin->position_port = WFX_LV2_NO_PORT;
    plugin->event_bytes = MIN_EVENT_BYTES;

    for (uint32_t index = 0; index < plugin->port_count; index++) {
        const LilvPort *port = lilv_plugin_get_port_by_index(lilv, index);
        const wfx_lv2_role role = plugin->roles[index] = role_of(lilv, port);
        if (role == WFX_LV2_UNUSED && !is_optional(lilv_port_get_node(lilv, port)))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "the plugin's port %s is not audio, control, CV or atom, which are "
                            "all that warpfx connects; use another plugin",
                            lilv_node_as_string(lilv_port_get_symbol(lilv, port)));
        if (!list_audio_port(lilv, port, role, info))
            return wfx_out_of_memory(err);
        info->inputs += role == WFX_LV2_AUDIO_IN;
        info->sidechain_inputs += role == WFX_LV2_SIDECHAIN_IN;
        info->outputs += role == WFX_LV2_AUDIO_OUT;
        note_special(plugin, index, lilv_port_get_node(lilv, port));
    }
    info->takes_midi = plugin->midi_port != WFX_LV2_NO_PORT;
    info->reports_latency = plugin->latency_port != WFX_LV2_NO_PORT;
    return WFX_OK;
}

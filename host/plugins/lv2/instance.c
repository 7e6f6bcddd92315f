#include "host/plugins/lv2/instance.h"

#include <lv2/patch/patch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/plugins/lv2/urids.h"

static size_t buffer_bytes(wfx_lv2_role role, wfx_lv2_terms terms)
{
    switch (role) {
    case WFX_LV2_AUDIO_IN:
    case WFX_LV2_AUDIO_OUT:
    case WFX_LV2_SIDECHAIN_IN:
    case WFX_LV2_CV_IN:
    case WFX_LV2_SIGNAL_OUT:
        return (size_t)terms.max_block_frames * sizeof(float);
    case WFX_LV2_EVENTS_IN:
    case WFX_LV2_EVENTS_OUT:
        return sizeof(LV2_Atom_Sequence) + (size_t)terms.event_bytes;
    default:
        return 0;
    }
}

static wfx_status connect_ports(wfx_lv2_instance *instance, bool live, wfx_error *err)
{
    for (uint32_t index = 0; index < instance->plugin->port_count; index++) {
        const wfx_lv2_role role = instance->plugin->roles[index];
        wfx_lv2_port *port = &instance->ports[index];
        const size_t bytes = buffer_bytes(role, instance->features.terms);
        if (bytes > 0) {
            port->buffer = wfx_memory_allocate(bytes);
            if (!port->buffer)
                return wfx_out_of_memory(err);
            /* Touched now, so that the audio thread takes no page fault. */
            memset(port->buffer, 0, bytes);
        }
        port->value = role == WFX_LV2_FREEWHEEL && !live ? 1 : 0;
        const bool single = role == WFX_LV2_VALUE || role == WFX_LV2_FREEWHEEL;
        lilv_instance_connect_port(instance->lilv, index, single ? &port->value : port->buffer);
    }
    return WFX_OK;
}

wfx_status wfx_lv2_instance_create(const wfx_plugin_info *info, const wfx_plugin_setup *setup,
                                   wfx_lv2_instance **out, wfx_error *err)
{
    const wfx_lv2_plugin *plugin = info->own;
    uint32_t block_frames = setup->block_frames;
    while (block_frames > plugin->max_block_frames)
        block_frames /= 2;
    if (block_frames < info->min_block_frames)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the plugin needs blocks of %u to %u frames, and warpfx gives only powers "
                        "of two; use another plugin",
                        info->min_block_frames, plugin->max_block_frames);

    wfx_lv2_instance *instance = *out = calloc(1, sizeof *instance);
    if (!instance)
        return wfx_out_of_memory(err);
    instance->info = info;
    instance->plugin = plugin;
    instance->ports = calloc(plugin->port_count, sizeof *instance->ports);
    instance->messages = calloc(plugin->parameter_count + 1, sizeof *instance->messages);
    if (!instance->ports || !instance->messages)
        return wfx_out_of_memory(err);

    lv2_atom_forge_init(&instance->forge, &wfx_lv2_map);
    instance->patch_set = wfx_lv2_urid(LV2_PATCH__Set);
    instance->patch_property = wfx_lv2_urid(LV2_PATCH__property);
    instance->patch_value = wfx_lv2_urid(LV2_PATCH__value);

    const wfx_lv2_terms terms = {
        .rate_hz = (float)setup->rate_hz,
        .min_block_frames = info->needs_fixed_blocks ? (int32_t)block_frames : 1,
        .max_block_frames = (int32_t)block_frames,
        .event_bytes = (int32_t)plugin->event_bytes,
    };
    wfx_lv2_worker_init(&instance->worker);
    wfx_lv2_features_init(&instance->features, terms, &instance->worker.schedule);
    instance->lilv = lilv_plugin_instantiate(plugin->lilv, setup->rate_hz, instance->features.list);
    if (!instance->lilv)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the plugin would not start at %u Hz with blocks of %u frames%s; change "
                        "option 'rate'%s",
                        setup->rate_hz, block_frames, instance->features.complaint,
                        setup->live ? " or option 'block'" : "");
    wfx_lv2_worker_attach(&instance->worker, instance->lilv);
    return connect_ports(instance, setup->live, err);
}

void wfx_lv2_set(void *handle, size_t control, double number)
{
    wfx_lv2_instance *instance = handle;
    const uint32_t id = instance->info->controls[control].id;
    if (id < instance->plugin->port_count) {
        instance->ports[id].value = (float)number;
        return;
    }
    instance->messages[id - instance->plugin->port_count] =
        (wfx_lv2_message){.due = true, .number = number};
    instance->messages_due = true;
}

static void forge_value(LV2_Atom_Forge *forge, LV2_URID type, const wfx_lv2_message *message)
{
    const double number = message->number;
    if (type == forge->Path)
        lv2_atom_forge_path(forge, message->path, (uint32_t)strlen(message->path));
    else if (type == forge->Float)
        lv2_atom_forge_float(forge, (float)number);
    else if (type == forge->Double)
        lv2_atom_forge_double(forge, number);
    else if (type == forge->Int)
        lv2_atom_forge_int(forge, (int32_t)lrint(number));
    else if (type == forge->Long)
        lv2_atom_forge_long(forge, llrint(number));
    else
        lv2_atom_forge_bool(forge, number != 0);
}

static void forge_messages(wfx_lv2_instance *instance)
{
    LV2_Atom_Forge *forge = &instance->forge;
    for (uint32_t i = 0; i < instance->plugin->parameter_count; i++) {
        if (!instance->messages[i].due)
            continue;
        instance->messages[i].due = false;
        LV2_Atom_Forge_Frame object;
        lv2_atom_forge_frame_time(forge, 0);
        lv2_atom_forge_object(forge, &object, 0, instance->patch_set);
        lv2_atom_forge_key(forge, instance->patch_property);
        lv2_atom_forge_urid(forge, instance->plugin->parameters[i].property);
        lv2_atom_forge_key(forge, instance->patch_value);
        forge_value(forge, instance->plugin->parameters[i].type, &instance->messages[i]);
        lv2_atom_forge_pop(forge, &object);
    }
    instance->messages_due = false;
}

static void write_events(wfx_lv2_instance *instance, uint32_t index)
{
    LV2_Atom_Forge *forge = &instance->forge;
    LV2_Atom_Forge_Frame sequence;
    lv2_atom_forge_set_buffer(forge, instance->ports[index].buffer, instance->plugin->event_bytes);
    lv2_atom_forge_sequence_head(forge, &sequence, 0);
    if (instance->messages_due && index == instance->plugin->message_port)
        forge_messages(instance);
    lv2_atom_forge_pop(forge, &sequence);
}

/* With no buses, it runs on silence in the ports' own buffers. */
static void run_block(wfx_lv2_instance *instance, float *const *in, float *const *out,
                      uint32_t start, uint32_t frames)
{
    const wfx_lv2_plugin *plugin = instance->plugin;
    float *const *sidechain = in ? in + instance->info->inputs : NULL;
    for (uint32_t index = 0; index < plugin->port_count; index++) {
        const wfx_lv2_role role = plugin->roles[index];
        const wfx_lv2_port *port = &instance->ports[index];
        if (role == WFX_LV2_AUDIO_IN && in)
            lilv_instance_connect_port(instance->lilv, index, *in++ + start);
        else if (role == WFX_LV2_SIDECHAIN_IN && in)
            lilv_instance_connect_port(instance->lilv, index, *sidechain++ + start);
        else if (role == WFX_LV2_AUDIO_OUT && out)
            lilv_instance_connect_port(instance->lilv, index, *out++ + start);
        else if (role == WFX_LV2_AUDIO_IN || role == WFX_LV2_SIDECHAIN_IN || role == WFX_LV2_CV_IN)
            for (uint32_t i = 0; i < frames; i++)
                ((float *)port->buffer)[i] = port->value;
        else if (role == WFX_LV2_EVENTS_IN)
            write_events(instance, index);
        else if (role == WFX_LV2_EVENTS_OUT)
            *(LV2_Atom *)port->buffer = (LV2_Atom){plugin->event_bytes, instance->forge.Chunk};
    }
    lilv_instance_run(instance->lilv, frames);
    wfx_lv2_worker_end_run(&instance->worker);
}

void wfx_lv2_run_silence(wfx_lv2_instance *instance)
{
    run_block(instance, NULL, NULL, 0, (uint32_t)instance->features.terms.max_block_frames);
}

void wfx_lv2_run(void *handle, float *const *in, float *const *out, uint32_t frames)
{
    wfx_lv2_instance *instance = handle;
    const uint32_t most = (uint32_t)instance->features.terms.max_block_frames;
    for (uint32_t start = 0; start < frames; start += most)
        run_block(instance, in, out, start, (uint32_t)wfx_min(frames - start, most));
}

uint32_t wfx_lv2_latency_frames(void *handle)
{
    const wfx_lv2_instance *instance = handle;
    const uint32_t index = instance->plugin->latency_port;
    const float frames = index == WFX_LV2_NO_PORT ? 0 : instance->ports[index].value;
    return frames > 0 ? (uint32_t)lrint(fmin(frames, UINT32_MAX)) : 0;
}

void wfx_lv2_destroy(void *handle)
{
    wfx_lv2_instance *instance = handle;
    wfx_lv2_worker_stop(&instance->worker);
    if (instance->active)
        lilv_instance_deactivate(instance->lilv);
    lilv_instance_free(instance->lilv);
    wfx_lv2_features_release(&instance->features);
    for (uint32_t index = 0; instance->ports && index < instance->plugin->port_count; index++)
        wfx_memory_release(instance->ports[index].buffer);
    free(instance->ports);
    free(instance->messages);
    free(instance);
}

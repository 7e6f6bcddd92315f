#include "host/plugins/lv2/instance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/plugins/errors.h"

/* The part of a block that one call of the plugin runs. */
typedef struct piece {
    uint32_t start, end;
    const wfx_plugin_event *first, *last; /* its events end before `last` */
    const wfx_transport *position;        /* NULL unless the plugin is to be told */
} piece;

static size_t buffer_bytes(wfx_lv2_role role, wfx_lv2_options terms)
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

    wfx_lv2_atoms_init(&instance->atoms);

    const wfx_lv2_options terms = {
        .rate_hz = (float)setup->rate_hz,
        .min_block_frames = info->needs_fixed_blocks ? (int32_t)block_frames : 1,
        .max_block_frames = (int32_t)block_frames,
        .event_bytes = (int32_t)plugin->event_bytes,
    };
    wfx_lv2_worker_init(&instance->worker);
    wfx_lv2_features_init(&instance->features, terms, &instance->worker.schedule);
    instance->lilv = lilv_plugin_instantiate(plugin->lilv, setup->rate_hz, instance->features.list);
    if (!instance->lilv)
        return wfx_fail_plugin_activation(setup->rate_hz, block_frames, setup->live,
                                          instance->features.logged_error, err);
    wfx_lv2_worker_attach(&instance->worker, instance->lilv);
    return connect_ports(instance, setup->live, err);
}

void wfx_lv2_set(wfx_lv2_instance *instance, size_t control, double number)
{
    const uint32_t id = instance->info->controls[control].id;
    if (id < instance->plugin->port_count) {
        instance->ports[id].value = (float)number;
        instance->tempo_is_set |= id == instance->plugin->tempo_port;
        return;
    }
    instance->messages[id - instance->plugin->port_count] =
        (wfx_lv2_message){.due = true, .number = number};
    instance->messages_due = true;
}

static bool sets_port(const wfx_lv2_instance *instance, const wfx_plugin_event *event)
{
    return event->control != WFX_MIDI_EVENT &&
           instance->info->controls[event->control].id < instance->plugin->port_count;
}

static void write_due_messages(wfx_lv2_instance *instance)
{
    for (uint32_t i = 0; i < instance->plugin->parameter_count; i++) {
        wfx_lv2_message *message = &instance->messages[i];
        if (message->due)
            wfx_lv2_write_set(&instance->atoms, 0, instance->plugin->parameters[i], message->number,
                              message->path);
        message->due = false;
    }
    instance->messages_due = false;
}

static void write_events(wfx_lv2_instance *instance, uint32_t index, const piece *now)
{
    const wfx_lv2_plugin *plugin = instance->plugin;
    wfx_lv2_atoms *atoms = &instance->atoms;
    LV2_Atom_Forge_Frame sequence;
    lv2_atom_forge_set_buffer(&atoms->forge, instance->ports[index].buffer, plugin->event_bytes);
    lv2_atom_forge_sequence_head(&atoms->forge, &sequence, 0);
    if (now->position && index == plugin->position_port)
        wfx_lv2_write_position(atoms, now->position);
    if (instance->messages_due && index == plugin->message_port)
        write_due_messages(instance);
    for (const wfx_plugin_event *event = now->first; event < now->last; event++) {
        const uint32_t frame = event->frame - now->start;
        if (event->control == WFX_MIDI_EVENT) {
            if (index == plugin->midi_port)
                wfx_lv2_write_midi(atoms, frame, event->midi);
        } else if (index == plugin->message_port && !sets_port(instance, event)) {
            const uint32_t parameter =
                instance->info->controls[event->control].id - plugin->port_count;
            wfx_lv2_write_set(atoms, frame, plugin->parameters[parameter], event->number, NULL);
        }
    }
    lv2_atom_forge_pop(&atoms->forge, &sequence);
}

/* With no buses, it runs on silence in the ports' own buffers. */
static void run_piece(wfx_lv2_instance *instance, float *const *in, float *const *out,
                      const piece *now)
{
    const uint32_t start = now->start, frames = now->end - start;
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
            write_events(instance, index, now);
        else if (role == WFX_LV2_EVENTS_OUT)
            *(LV2_Atom *)port->buffer =
                (LV2_Atom){plugin->event_bytes, instance->atoms.forge.Chunk};
    }
    lilv_instance_run(instance->lilv, frames);
    wfx_lv2_worker_end_run(&instance->worker);
}

void wfx_lv2_run_silence(wfx_lv2_instance *instance)
{
    run_piece(instance, NULL, NULL,
              &(piece){.end = (uint32_t)instance->features.terms.max_block_frames});
}

/* The plugin is sent its position only when that differs from what it would compute itself. */
static bool follow_transport(wfx_lv2_instance *instance, const wfx_plugin_block *block)
{
    const wfx_transport *now = &block->transport;
    wfx_transport *expected = &instance->expected;
    const bool is_news = now->tempo_bpm != expected->tempo_bpm || now->frame != expected->frame ||
                         now->rolling != expected->rolling ||
                         fabs(now->beats - expected->beats) > 1e-6;
    *expected = *now;
    if (now->rolling) {
        expected->frame += block->frames;
        expected->beats +=
            block->frames * now->tempo_bpm / (60.0 * instance->features.terms.rate_hz);
    }
    if (instance->plugin->tempo_port != WFX_LV2_NO_PORT && !instance->tempo_is_set)
        instance->ports[instance->plugin->tempo_port].value = (float)now->tempo_bpm;
    return is_news;
}

static void set_ports(wfx_lv2_instance *instance, const piece *now, uint32_t last_frame)
{
    for (const wfx_plugin_event *event = now->first; event < now->last; event++)
        if (event->frame <= last_frame && sets_port(instance, event))
            wfx_lv2_set(instance, event->control, event->number);
}

static piece next_piece(const wfx_lv2_instance *instance, const wfx_plugin_block *block,
                        const piece *before)
{
    const uint32_t most = (uint32_t)instance->features.terms.max_block_frames;
    piece next = {before->end, (uint32_t)wfx_min(before->end + most, block->frames),
                  .first = before->last};
    const wfx_plugin_event *const all_end = block->events + block->event_count;
    for (next.last = next.first; next.last < all_end && next.last->frame < next.end;)
        next.last++;
    return next;
}

wfx_plugin_report wfx_lv2_run(void *handle, float *const *in, float *const *out,
                              const wfx_plugin_block *block)
{
    wfx_lv2_instance *instance = handle;
    const bool has_moved = follow_transport(instance, block);
    for (piece now = {.last = block->events}; now.end < block->frames;) {
        now = next_piece(instance, block, &now);
        now.position = has_moved && now.start == 0 ? &block->transport : NULL;
        set_ports(instance, &now, now.start);
        run_piece(instance, in, out, &now);
        /* A control port has one value for a whole call, so a later change waits for the next. */
        set_ports(instance, &now, now.end);
    }
    return (wfx_plugin_report){.latency_frames = wfx_lv2_latency_frames(instance)};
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

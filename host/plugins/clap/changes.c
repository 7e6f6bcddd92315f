#include "host/plugins/clap/changes.h"

#include <stdlib.h>

static uint32_t count_events(const clap_input_events_t *list)
{
    const wfx_clap_changes *changes = list->ctx;
    return changes->due_count;
}

static const clap_event_header_t *event_at(const clap_input_events_t *list, uint32_t index)
{
    const wfx_clap_changes *changes = list->ctx;
    return index < changes->due_count ? &changes->events[changes->due[index]].header : NULL;
}

static bool drop(const clap_output_events_t *list, const clap_event_header_t *event)
{
    (void)list, (void)event;
    return true;
}

const clap_output_events_t wfx_clap_dropped_events = {.try_push = drop};

wfx_status wfx_clap_changes_init(wfx_clap_changes *changes, const wfx_clap_session *session,
                                 const wfx_plugin_info *info, wfx_error *err)
{
    changes->list = (clap_input_events_t){changes, count_events, event_at};
    changes->events = calloc(info->control_count + 1, sizeof *changes->events);
    changes->due = calloc(info->control_count + 1, sizeof *changes->due);
    if (!changes->events || !changes->due)
        return wfx_out_of_memory(err);

    /* -1 addresses every note, port, channel and key. */
    for (size_t i = 0; i < info->control_count; i++)
        changes->events[i] = (clap_event_param_value_t){
            .header = {.space_id = CLAP_CORE_EVENT_SPACE_ID, .type = CLAP_EVENT_PARAM_VALUE},
            .param_id = info->controls[i].id,
            .note_id = -1,
            .port_index = -1,
            .channel = -1,
            .key = -1};

    /* A cookie is the instance's own shortcut to a parameter, so the description cannot hold it. */
    const clap_plugin_params_t *params = wfx_clap_extension(session, CLAP_EXT_PARAMS);
    for (uint32_t index = 0; params && index < params->count(session->plugin); index++) {
        clap_param_info_t param = {.id = CLAP_INVALID_ID};
        params->get_info(session->plugin, index, &param);
        for (size_t i = 0; i < info->control_count; i++)
            if (changes->events[i].param_id == param.id)
                changes->events[i].cookie = param.cookie;
    }
    return WFX_OK;
}

void wfx_clap_changes_release(wfx_clap_changes *changes)
{
    free(changes->events);
    free(changes->due);
}

void wfx_clap_changes_add(wfx_clap_changes *changes, size_t control, double number)
{
    clap_event_param_value_t *event = &changes->events[control];
    if (event->header.size == 0)
        changes->due[changes->due_count++] = control;
    event->header.size = sizeof *event;
    event->value = number;
}

void wfx_clap_changes_clear(wfx_clap_changes *changes)
{
    while (changes->due_count > 0)
        changes->events[changes->due[--changes->due_count]].header.size = 0;
}

#include "host/plugins/clap/describe.h"

#include <stdlib.h>
#include <string.h>

#include "host/plugins/clap/buses.h"
#include "host/plugins/clap/events.h"
#include "host/plugins/display.h"

typedef struct parameter {
    const clap_plugin_t *plugin;
    const clap_plugin_params_t *params;
    clap_id id;
} parameter;

static bool show(void *context, double number, wfx_display_text *out)
{
    const parameter *self = context;
    return self->params->value_to_text &&
           self->params->value_to_text(self->plugin, self->id, number, out->text,
                                       sizeof out->text - 1);
}

static bool read_back(void *context, const char *text, double *number)
{
    const parameter *self = context;
    return self->params->text_to_value &&
           self->params->text_to_value(self->plugin, self->id, text, number);
}

static wfx_display display_of(parameter *shown)
{
    return (wfx_display){show, read_back, shown, .takes_fractions = true};
}

static bool add_control(const clap_plugin_t *plugin, const clap_plugin_params_t *params,
                        const clap_param_info_t *param, wfx_plugin_info *info)
{
    wfx_plugin_control *control = &info->controls[info->control_count++];
    const bool stepped = param->flags & CLAP_PARAM_IS_STEPPED;
    *control = (wfx_plugin_control){.name = strndup(param->name, sizeof param->name),
                                    .type = stepped ? WFX_CONTROL_INTEGER : WFX_CONTROL_NUMBER,
                                    .min = param->min_value,
                                    .max = param->max_value,
                                    .fallback = param->default_value,
                                    .id = param->id};
    parameter shown = {plugin, params, param->id};
    const wfx_display display = display_of(&shown);
    return control->name && wfx_display_describe(&display, control);
}

static wfx_status read_controls(const wfx_clap_session *session, wfx_plugin_info *info,
                                wfx_error *err)
{
    const clap_plugin_params_t *params = wfx_clap_extension(session, CLAP_EXT_PARAMS);
    const uint32_t count = params ? params->count(session->plugin) : 0;
    info->controls = calloc((size_t)count + 1, sizeof *info->controls);
    if (!info->controls)
        return wfx_out_of_memory(err);
    for (uint32_t i = 0; i < count; i++) {
        clap_param_info_t param = {0};
        if (params->get_info(session->plugin, i, &param) &&
            !(param.flags & (CLAP_PARAM_IS_READONLY | CLAP_PARAM_IS_HIDDEN)) &&
            !add_control(session->plugin, params, &param, info))
            return wfx_out_of_memory(err);
    }
    return WFX_OK;
}

static wfx_status read_audio_ports(const wfx_clap_session *session, bool input,
                                   wfx_plugin_info *info, wfx_error *err)
{
    wfx_clap_buses buses = {0};
    wfx_status status = wfx_clap_buses_init(&buses, session, input, 1, err);
    *(input ? &info->inputs : &info->outputs) = buses.table.main_channels;
    info->sidechain_inputs += input ? buses.table.other_channels : 0;
    const clap_plugin_audio_ports_t *ports = wfx_clap_extension(session, CLAP_EXT_AUDIO_PORTS);
    for (uint32_t i = 0; status == WFX_OK && i < buses.port_count; i++) {
        clap_audio_port_info_t stated = {0};
        ports->get(session->plugin, i, input, &stated);
        stated.name[sizeof stated.name - 1] = '\0';
        const wfx_audio_port port = {
            .channels = stated.channel_count, .is_input = input, .is_main = i == 0};
        if (!wfx_plugin_info_add_port(info, stated.name, port))
            status = wfx_out_of_memory(err);
    }
    wfx_clap_buses_release(&buses);
    return status;
}

static wfx_status read_plugin(const wfx_clap_class *kind, wfx_plugin_info *info, wfx_error *err)
{
    const clap_plugin_descriptor_t *descriptor = kind->descriptor;
    info->name = strdup(descriptor->name ? descriptor->name : descriptor->id);
    info->maker = descriptor->vendor && *descriptor->vendor ? strdup(descriptor->vendor) : NULL;
    if (!info->name)
        return wfx_out_of_memory(err);

    wfx_clap_session session;
    wfx_status status = wfx_clap_session_open(&session, kind, err);
    if (status == WFX_OK)
        status = read_audio_ports(&session, true, info, err);
    if (status == WFX_OK)
        status = read_audio_ports(&session, false, info, err);
    if (status == WFX_OK) {
        info->takes_midi = wfx_clap_note_dialects(&session) != 0;
        info->reports_latency = wfx_clap_extension(&session, CLAP_EXT_LATENCY) != NULL;
        status = read_controls(&session, info, err);
    }
    wfx_clap_session_close(&session);
    return status;
}

wfx_status wfx_clap_describe(const char *const *selectors, wfx_plugin_info *info, wfx_error *err)
{
    wfx_clap_class *kind = malloc(sizeof *kind);
    if (!kind)
        return wfx_out_of_memory(err);
    wfx_status status = wfx_clap_find(selectors[0], selectors[1], kind, err);
    if (status == WFX_OK)
        status = read_plugin(kind, info, err);
    if (status == WFX_OK)
        info->own = kind;
    else
        free(kind);
    return status;
}

wfx_status wfx_clap_parse(const wfx_plugin_info *info, size_t index, const char *text,
                          double *number, wfx_error *err)
{
    const wfx_plugin_control *control = &info->controls[index];
    wfx_clap_session session;
    wfx_status status = wfx_clap_session_open(&session, info->own, err);
    if (status == WFX_OK) {
        parameter shown = {session.plugin, wfx_clap_extension(&session, CLAP_EXT_PARAMS),
                           control->id};
        const wfx_display display = display_of(&shown);
        status = wfx_display_parse(&display, control, text, number, err);
    }
    wfx_clap_session_close(&session);
    return status;
}

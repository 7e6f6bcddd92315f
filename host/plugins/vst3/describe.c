#include "host/plugins/vst3/describe.h"

#include <math.h>
#include <stdlib.h>

#include "host/plugins/display.h"
#include "host/plugins/vst3/buses.h"
#include "host/plugins/vst3/presets.h"
#include "host/plugins/vst3/text.h"

double wfx_vst3_normalise(const wfx_vst3_session *session, const wfx_plugin_control *control,
                          double number)
{
    struct v3_edit_controller **controller = session->controller;
    const double value =
        control->type == WFX_CONTROL_NUMBER
            ? (*controller)->plain_parameter_to_normalised(controller, control->id, number)
            : (number - control->min) / (control->max - control->min);
    return fmin(fmax(value, 0), 1);
}

typedef struct parameter {
    const wfx_vst3_session *session;
    const wfx_plugin_control *control;
    wfx_vst3_text unit;
} parameter;

static bool show(void *context, double number, wfx_display_text *out)
{
    const parameter *self = context;
    struct v3_edit_controller **controller = self->session->controller;
    v3_str_128 wide = {0};
    if ((*controller)
            ->get_parameter_string_for_value(
                controller, self->control->id,
                wfx_vst3_normalise(self->session, self->control, number), wide) != V3_OK)
        return false;
    snprintf(out->text, sizeof out->text, "%.*s", (int)sizeof out->text - 1,
             wfx_vst3_read_text(wide).text);
    wfx_display_add_unit(out, self->unit.text);
    return true;
}

static bool read_back(void *context, const char *text, double *number)
{
    const parameter *self = context;
    const wfx_plugin_control *control = self->control;
    struct v3_edit_controller **controller = self->session->controller;
    v3_str_128 wide;
    wfx_vst3_write_text(text, wide);
    double value;
    if ((*controller)->get_parameter_value_for_string(controller, control->id, wide, &value) !=
        V3_OK)
        return false;
    *number = control->type == WFX_CONTROL_NUMBER
                  ? (*controller)->normalised_parameter_to_plain(controller, control->id, value)
                  : control->min + value * (control->max - control->min);
    return true;
}

/* To six digits, since a plugin's curve in float32 may end at 0.09999999. */
static double tidy(double number)
{
    const double scale = pow(10, 5 - floor(log10(fabs(number))));
    return isfinite(scale * number) ? round(number * scale) / scale : number;
}

/* Many plugins have no plain values but those from 0 to 1, even for a list. */
static void read_range(struct v3_edit_controller **controller, const struct v3_param_info *stated,
                       wfx_plugin_control *control)
{
    double (*plain)(void *, v3_param_id, double) = (*controller)->normalised_parameter_to_plain;
    const double first = plain(controller, control->id, 0),
                 last = plain(controller, control->id, 1);
    const double steps = stated->step_count, usual = stated->default_normalised_value;
    const bool counts = last - first == steps && first == round(first);
    if (steps > 0 && (counts || (stated->flags & V3_PARAM_IS_LIST) || (first == 0 && last == 1))) {
        control->type = WFX_CONTROL_INTEGER;
        control->min = counts ? first : 0;
        control->max = control->min + steps;
        control->fallback = control->min + round(usual * steps);
    } else {
        control->min = tidy(fmin(first, last));
        control->max = tidy(fmax(first, last));
        control->fallback = tidy(plain(controller, control->id, usual));
    }
}

/* A plugin that wants MIDI controllers has thousands of parameters that only stand for them. */
static bool is_offered(const wfx_vst3_plugin *plugin, const struct v3_param_info *stated)
{
    return !(stated->flags & (V3_PARAM_READ_ONLY | V3_PARAM_IS_HIDDEN)) &&
           ((stated->flags & (V3_PARAM_CAN_AUTOMATE | V3_PARAM_PROGRAM_CHANGE)) ||
            !wfx_vst3_is_assigned(&plugin->midi, stated->param_id));
}

static wfx_status read_controls(const wfx_vst3_session *session, const wfx_vst3_plugin *plugin,
                                wfx_plugin_info *info, wfx_error *err)
{
    struct v3_edit_controller **controller = session->controller;
    const size_t count = session->parameters.count;
    info->controls = calloc(count + 1, sizeof *info->controls);
    bool whole = info->controls != NULL;
    for (size_t i = 0; whole && i < count; i++) {
        struct v3_param_info stated = {0};
        if ((*controller)->get_parameter_info(controller, (int32_t)i, &stated) != V3_OK ||
            !is_offered(plugin, &stated))
            continue;
        wfx_plugin_control *control = &info->controls[info->control_count++];
        *control = (wfx_plugin_control){.name = strdup(wfx_vst3_read_text(stated.title).text),
                                        .id = stated.param_id};
        read_range(controller, &stated, control);
        parameter shown = {session, control, wfx_vst3_read_text(stated.units)};
        whole = control->name &&
                wfx_display_describe(&(wfx_display){show, read_back, .context = &shown}, control);
    }
    return whole ? WFX_OK : wfx_out_of_memory(err);
}

static wfx_status read_plugin(const wfx_vst3_session *session, wfx_vst3_plugin *plugin,
                              wfx_plugin_info *info, wfx_error *err)
{
    const struct v3_class_info_2 *class = &plugin->class.info;
    info->name = strdup(class->name);
    info->maker = *class->vendor ? strdup(class->vendor) : NULL;
    info->reports_latency = true;
    info->takes_midi =
        wfx_vst3_read_midi_map(session, &plugin->midi) ||
        (*session->component)->get_bus_count(session->component, V3_EVENT, V3_INPUT) > 0;

    wfx_vst3_buses inputs = {0}, outputs = {0};
    wfx_status status = info->name ? WFX_OK : wfx_out_of_memory(err);
    if (status == WFX_OK)
        status = wfx_vst3_buses_read(&inputs, session, V3_INPUT, info, err);
    if (status == WFX_OK)
        status = wfx_vst3_buses_read(&outputs, session, V3_OUTPUT, info, err);
    info->inputs = inputs.table.main_channels;
    info->sidechain_inputs = inputs.table.other_channels;
    info->outputs = outputs.table.main_channels;
    if (status == WFX_OK)
        status = read_controls(session, plugin, info, err);
    return status == WFX_OK ? wfx_vst3_list_presets(&plugin->class, info, err) : status;
}

wfx_status wfx_vst3_describe(const char *const *selectors, wfx_plugin_info *info, wfx_error *err)
{
    wfx_vst3_plugin *plugin = calloc(1, sizeof *plugin);
    if (!plugin)
        return wfx_out_of_memory(err);
    wfx_vst3_session session = {0};
    wfx_status status = wfx_vst3_find(selectors[0], selectors[1], &plugin->class, err);
    if (status == WFX_OK)
        status = wfx_vst3_session_open(&session, &plugin->class, err);
    if (status == WFX_OK)
        status = read_plugin(&session, plugin, info, err);
    wfx_vst3_session_close(&session);
    if (status == WFX_OK)
        info->own = plugin;
    else
        free(plugin);
    return status;
}

static wfx_vst3_text unit_of(const wfx_vst3_session *session, v3_param_id id)
{
    struct v3_edit_controller **controller = session->controller;
    for (size_t i = 0; i < session->parameters.count; i++) {
        struct v3_param_info stated = {0};
        if ((*controller)->get_parameter_info(controller, (int32_t)i, &stated) == V3_OK &&
            stated.param_id == id)
            return wfx_vst3_read_text(stated.units);
    }
    return (wfx_vst3_text){""};
}

wfx_status wfx_vst3_parse(const wfx_plugin_info *info, size_t index, const char *text,
                          double *number, wfx_error *err)
{
    const wfx_vst3_plugin *plugin = info->own;
    const wfx_plugin_control *control = &info->controls[index];
    wfx_vst3_session session;
    wfx_status status = wfx_vst3_session_open(&session, &plugin->class, err);
    if (status == WFX_OK) {
        parameter shown = {&session, control, unit_of(&session, control->id)};
        status = wfx_display_parse(&(wfx_display){show, read_back, .context = &shown}, control,
                                   text, number, err);
    }
    wfx_vst3_session_close(&session);
    return status;
}

/* What a user can set in an LV2 plugin. Ports and parameters are described in the same terms. */
#include <lv2/atom/atom.h>
#include <lv2/patch/patch.h>
#include <lv2/units/units.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/plugins/lv2/plugin.h"
#include "host/plugins/lv2/urids.h"

enum { NUMBER_MESSAGE_BYTES = 128 };

static wfx_unit unit_of(const LilvNode *subject)
{
    static const char *const URIS[] = {
        [WFX_UNIT_DB] = LV2_UNITS__db,
        [WFX_UNIT_MS] = LV2_UNITS__ms,
        [WFX_UNIT_SECONDS] = LV2_UNITS__s,
        [WFX_UNIT_HZ] = LV2_UNITS__hz,
    };
    for (wfx_unit unit = WFX_UNIT_DB; unit <= WFX_UNIT_HZ; unit++)
        if (wfx_lv2_has_value(subject, LV2_UNITS__unit, URIS[unit]))
            return unit;
    return WFX_UNIT_NONE;
}

/* LV2 has no unit for a gain, so LSP and others declare their own. */
static bool is_gain(const LilvNode *subject)
{
    LilvNode *unit = wfx_lv2_get(subject, LV2_UNITS__unit);
    LilvNode *label = unit ? wfx_lv2_get(unit, LILV_NS_RDFS "label") : NULL;
    const bool found = label && strcasecmp(lilv_node_as_string(label), "gain") == 0;
    lilv_node_free(label);
    lilv_node_free(unit);
    return found;
}

static int by_value(const void *a, const void *b)
{
    const wfx_label *first = a, *second = b;
    return (first->value > second->value) - (first->value < second->value);
}

static bool read_labels(const LilvNode *subject, wfx_plugin_control *control)
{
    LilvNodes *points =
        lilv_world_find_nodes(wfx_lv2_world(), subject, wfx_lv2_node(LV2_CORE__scalePoint), NULL);
    if (!points)
        return true;
    control->labels = calloc(lilv_nodes_size(points) + 1, sizeof *control->labels);
    if (control->labels) {
        LILV_FOREACH(nodes, at, points)
        {
            const LilvNode *point = lilv_nodes_get(points, at);
            const double value = wfx_lv2_take_number(wfx_lv2_get(point, LILV_NS_RDF "value"), NAN);
            char *text =
                isnan(value) ? NULL : wfx_lv2_take_text(wfx_lv2_get(point, LILV_NS_RDFS "label"));
            if (text)
                control->labels[control->label_count++] = (wfx_label){text, value};
        }
        qsort(control->labels, control->label_count, sizeof *control->labels, by_value);
    }
    lilv_nodes_free(points);
    return control->labels != NULL;
}

static void read_range(const LilvNode *subject, wfx_plugin_control *control)
{
    control->min = wfx_lv2_take_number(wfx_lv2_get(subject, LV2_CORE__minimum), -INFINITY);
    control->max = wfx_lv2_take_number(wfx_lv2_get(subject, LV2_CORE__maximum), INFINITY);
    control->fallback = wfx_lv2_has_value(subject, LV2_CORE__designation, LV2_CORE__enabled)
                            ? 1
                            : wfx_lv2_take_number(wfx_lv2_get(subject, LV2_CORE__default), NAN);

    /* The specification scales only the bounds, but many plugins mean the default too. */
    control->bounds_follow_rate =
        wfx_lv2_has_value(subject, LV2_CORE__portProperty, LV2_CORE__sampleRate);
    control->fallback_follows_rate =
        control->bounds_follow_rate && control->fallback <= control->max;
}

/* A parameter seldom has a symbol, so the end of its URI serves. */
static char *symbol_of(const LilvNode *subject)
{
    LilvNode *symbol = wfx_lv2_get(subject, LV2_CORE__symbol);
    if (symbol)
        return wfx_lv2_take_text(symbol);
    const char *uri = lilv_node_as_string(subject);
    const char *end = uri + strlen(uri);
    while (end > uri && !strchr("#/:", end[-1]))
        end--;
    return strdup(end);
}

static bool add_control(wfx_plugin_info *info, const LilvNode *subject, wfx_control_type type,
                        uint32_t id)
{
    wfx_plugin_control *control = &info->controls[info->control_count++];
    *control = (wfx_plugin_control){
        .symbol = symbol_of(subject), .type = type, .unit = unit_of(subject), .id = id};
    LilvNode *name = wfx_lv2_get(subject, LV2_CORE__name);
    name = name ? name : wfx_lv2_get(subject, LILV_NS_RDFS "label");
    control->name = name ? wfx_lv2_take_text(name) : symbol_of(subject);
    read_range(subject, control);
    control->is_gain = type == WFX_CONTROL_NUMBER && control->min >= 0 && is_gain(subject);
    return control->symbol && control->name && read_labels(subject, control);
}

static bool add_port(const wfx_lv2_plugin *plugin, wfx_plugin_info *info, uint32_t index)
{
    const LilvPlugin *lilv = plugin->lilv;
    const LilvPort *port = lilv_plugin_get_port_by_index(lilv, index);
    const bool takes_value = plugin->roles[index] == WFX_LV2_VALUE ||
                             lilv_port_is_a(lilv, port, wfx_lv2_node(LV2_CORE__CVPort));
    if (!takes_value || !lilv_port_is_a(lilv, port, wfx_lv2_node(LV2_CORE__InputPort)))
        return true;

    wfx_control_type type = WFX_CONTROL_NUMBER;
    if (lilv_port_has_property(lilv, port, wfx_lv2_node(LV2_CORE__toggled)))
        type = WFX_CONTROL_SWITCH;
    else if (lilv_port_has_property(lilv, port, wfx_lv2_node(LV2_CORE__integer)))
        type = WFX_CONTROL_INTEGER;
    return add_control(info, lilv_port_get_node(lilv, port), type, index);
}

static bool add_parameter(wfx_lv2_plugin *plugin, wfx_plugin_info *info, const LilvNode *property)
{
    static const struct {
        const char *uri;
        wfx_control_type type;
    } RANGES[] = {
        {LV2_ATOM__Path, WFX_CONTROL_FILE},     {LV2_ATOM__Float, WFX_CONTROL_NUMBER},
        {LV2_ATOM__Double, WFX_CONTROL_NUMBER}, {LV2_ATOM__Int, WFX_CONTROL_INTEGER},
        {LV2_ATOM__Long, WFX_CONTROL_INTEGER},  {LV2_ATOM__Bool, WFX_CONTROL_SWITCH},
    };
    for (size_t i = 0; i < sizeof RANGES / sizeof *RANGES; i++) {
        if (!wfx_lv2_has_value(property, LILV_NS_RDFS "range", RANGES[i].uri))
            continue;
        const uint32_t index = plugin->parameter_count++;
        plugin->parameters[index] = (wfx_lv2_parameter){wfx_lv2_urid(lilv_node_as_uri(property)),
                                                        wfx_lv2_urid(RANGES[i].uri)};
        plugin->event_bytes += NUMBER_MESSAGE_BYTES;
        return add_control(info, property, RANGES[i].type, plugin->port_count + index);
    }
    return true;
}

static int by_symbol(const void *a, const void *b)
{
    const wfx_plugin_control *first = a, *second = b;
    return strverscmp(first->symbol, second->symbol);
}

wfx_status wfx_lv2_describe_controls(wfx_lv2_plugin *plugin, wfx_plugin_info *info, wfx_error *err)
{
    LilvNodes *writable = lilv_plugin_get_value(plugin->lilv, wfx_lv2_node(LV2_PATCH__writable));
    const size_t most = lilv_nodes_size(writable);
    plugin->parameters = calloc(most + 1, sizeof *plugin->parameters);
    info->controls = calloc(plugin->port_count + most, sizeof *info->controls);

    bool added = plugin->parameters && info->controls;
    for (uint32_t index = 0; added && index < plugin->port_count; index++)
        added = add_port(plugin, info, index);
    LILV_FOREACH(nodes, at, writable)
    {
        const LilvNode *property = lilv_nodes_get(writable, at);
        if (added && plugin->message_port != WFX_LV2_NO_PORT && lilv_node_is_uri(property))
            added = add_parameter(plugin, info, property);
    }
    lilv_nodes_free(writable);
    if (!added)
        return wfx_out_of_memory(err);

    /* Unlike ports, parameters come in no set order. */
    qsort(info->controls + info->control_count - plugin->parameter_count, plugin->parameter_count,
          sizeof *info->controls, by_symbol);
    return WFX_OK;
}

#include "host/control/router.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <warpfx/limits.h>

#include "host/graph/value_text.h"

/* Controllers send a button as 0 or 1. */
static const char *switch_text(const wfx_osc_message *message)
{
    if (!strcmp(message->text, "0"))
        return "off";
    return !strcmp(message->text, "1") ? "on" : message->text;
}

static wfx_status answer(const wfx_router *router, const wfx_osc_message *query,
                         wfx_osc_answer value)
{
    wfx_osc_send(router->socket, query, value);
    return WFX_OK;
}

static wfx_osc_answer whole_number(size_t number)
{
    return (wfx_osc_answer){'i', .number = (double)number};
}

static wfx_sides_status status_of(const wfx_router *router)
{
    return wfx_sides_status_of(wfx_editor_sides(router->editor));
}

static wfx_status route_bypass(const wfx_router *router, const wfx_osc_message *message,
                               wfx_error *err)
{
    if (message->is_query)
        return answer(router, message, whole_number(status_of(router).bypassed));
    wfx_value value = {0};
    const wfx_status status =
        wfx_value_parse(&wfx_host_params[WFX_KEY_BYPASS], switch_text(message), &value, err);
    return status == WFX_OK ? wfx_editor_bypass(router->editor, value.number != 0, err) : status;
}

static wfx_status route_tempo(const wfx_router *router, const wfx_osc_message *message,
                              wfx_error *err)
{
    static const wfx_param tempo = {"tempo", .min = WFX_MIN_TEMPO_BPM, .max = WFX_MAX_TEMPO_BPM};
    if (message->is_query)
        return answer(
            router, message,
            (wfx_osc_answer){'f', .number = wfx_editor_state_of(router->editor).tempo_bpm});
    wfx_value value = {0};
    const wfx_status status = wfx_value_parse(&tempo, message->text, &value, err);
    return status == WFX_OK ? wfx_editor_set_tempo(router->editor, value.number, err) : status;
}

static wfx_status route_side(const wfx_router *router, const wfx_osc_message *message,
                             wfx_error *err)
{
    static const char *const names[2][2] = {{"a", "off"}, {"b", "on"}};
    if (message->is_query)
        return answer(router, message,
                      (wfx_osc_answer){'s', .text = names[status_of(router).heard][0]});
    const char *text = switch_text(message);
    for (size_t side = 0; side < 2; side++)
        if (!strcasecmp(text, names[side][0]) || !strcasecmp(text, names[side][1]))
            return wfx_editor_hear(router->editor, side, err);
    return wfx_fail(err, WFX_ERR_ARGUMENT, "there is no side " WFX_QUOTED "; send a or b, 0 or 1",
                    message->text);
}

static wfx_status route_preset(const wfx_router *router, size_t chain,
                               const wfx_osc_message *message, wfx_error *err)
{
    const char *preset = wfx_editor_preset(router->editor, chain), *text = message->text;
    if (message->is_query)
        return answer(router, message, (wfx_osc_answer){'s', .text = preset ? preset : ""});
    const bool is_index = *text && !text[strspn(text, "0123456789")];
    if (message->is_number || (is_index && wfx_editor_state_of(router->editor).setlist_count))
        return wfx_editor_select(router->editor, is_index ? strtoul(text, NULL, 10) : SIZE_MAX,
                                 err);
    return wfx_editor_load(router->editor, chain, text, err);
}

/* The ID and KEY of an address. */
typedef struct key_path {
    char id[WFX_OSC_ADDRESS_BYTES], key[WFX_OSC_ADDRESS_BYTES];
} key_path;

static bool read_key_path(const char *address, key_path *out)
{
    char extra;
    return sscanf(address, "/%[^/.=]/%[^/=]%c", out->id, out->key, &extra) == 2;
}

/* Errors: WFX_ERR_ARGUMENT unless the address is that of a key of this chain. */
static wfx_status find_key(const wfx_router *router, size_t chain, const char *address,
                           wfx_edit *out, wfx_error *err)
{
    key_path path;
    if (!read_key_path(address, &path))
        return wfx_fail(err, WFX_ERR_ARGUMENT, "there is no such address; use %s",
                        *wfx_editor_label(router->editor, chain)
                            ? "/side, /bypass, /tempo, [/a|/b]/ID/KEY or [/a|/b]/preset"
                            : "/ID/KEY, /preset, /tempo or /bypass");
    char assignment[sizeof path + 1];
    snprintf(assignment, sizeof assignment, "%s.%s=", path.id, path.key);
    wfx_processor *processor = wfx_sides_chain(wfx_editor_sides(router->editor), chain);
    return wfx_edit_find((wfx_graph_spec *)wfx_processor_spec(processor), assignment, "/ID/KEY",
                         out, err);
}

/* Replies with a key's value, in the form that would set it again. */
static wfx_status answer_key(const wfx_router *router, const wfx_osc_message *query,
                             const wfx_param *param, const wfx_value *value)
{
    const wfx_phrase text = wfx_value_text(param, value);
    const bool is_number = value->word == WFX_NO_WORD && !value->count && !isnan(value->number) &&
                           (param->type == WFX_PARAM_NUMBER || param->type == WFX_PARAM_INTEGER ||
                            param->type == WFX_PARAM_SWITCH);
    const bool is_path = param->type == WFX_PARAM_FILES && value->count == 1;
    if (is_number)
        return answer(
            router, query,
            (wfx_osc_answer){param->type == WFX_PARAM_NUMBER ? 'f' : 'i', .number = value->number});
    return answer(router, query,
                  (wfx_osc_answer){'s', .text = is_path ? *value->texts : text.text});
}

static wfx_status route_key(const wfx_router *router, size_t chain, const char *address,
                            const wfx_osc_message *message, wfx_error *err)
{
    wfx_edit found;
    const wfx_status status = find_key(router, chain, address, &found, err);
    if (status != WFX_OK)
        return status;
    const wfx_param *param = wfx_key_param(found.entry, found.key);
    if (message->is_query)
        return answer_key(router, message, param, wfx_key_value(found.entry, found.key));
    char key[sizeof message->address], value[sizeof message->text + sizeof "kHz"];
    snprintf(key, sizeof key, "%s", address + 1);
    key[strcspn(key, "/")] = '.';
    snprintf(value, sizeof value, "%s%s",
             param->type == WFX_PARAM_SWITCH ? switch_text(message) : message->text,
             message->is_number ? wfx_unit_name(param->unit) : "");
    return wfx_editor_set(router->editor, chain, key, value, err);
}

static void report(const wfx_router *router, const char *label, const wfx_osc_message *message,
                   wfx_status status, wfx_error *err)
{
    if (status == WFX_OK)
        return;
    wfx_error_set(err, "%sOSC: ignored %s: %s", label, message->address, err->message);
    char topic[sizeof message->address];
    snprintf(topic, sizeof topic, "%.3s%.252s", label, message->address);
    wfx_editor_warn(router->editor, topic, err);
}

static void route_to_chain(const wfx_router *router, size_t chain, const char *address,
                           const wfx_osc_message *message)
{
    wfx_error err;
    report(router, wfx_editor_label(router->editor, chain), message,
           strcasecmp(address, "/preset") == 0 ? route_preset(router, chain, message, &err)
                                               : route_key(router, chain, address, message, &err),
           &err);
}

static bool has_key(const wfx_router *router, size_t chain, const char *address)
{
    return find_key(router, chain, address, &(wfx_edit){0}, &(wfx_error){0}) == WFX_OK;
}

/* With no /a or /b, an address is for both sides, unless only one has the key; a query then asks
 * the one that is heard. An effect's id may still be "a". */
static void route_to_sides(const wfx_router *router, size_t heard, const wfx_osc_message *message)
{
    const char *address = message->address;
    const bool for_a = !strncasecmp(address, "/a/", 3), for_b = !strncasecmp(address, "/b/", 3);
    const bool in_a = has_key(router, 0, address), in_b = has_key(router, 1, address);
    if ((for_a || for_b) && (strchr(address + 3, '/') || !strcasecmp(address + 3, "preset")))
        route_to_chain(router, for_b, address + 2, message);
    else if (in_a != in_b || message->is_query)
        route_to_chain(router, in_a != in_b ? in_b : heard, address, message);
    else
        for (size_t side = 0; side < 2; side++)
            route_to_chain(router, side, address, message);
}

void wfx_router_handle(void *context, const wfx_osc_message *message)
{
    const wfx_router *router = context;
    const wfx_editor_state state = wfx_editor_state_of(router->editor);
    wfx_error err;
    if (message->fault)
        report(router, "", message, wfx_fail(&err, WFX_ERR_ARGUMENT, "%s", message->fault), &err);
    else if (!strcasecmp(message->address, "/bypass"))
        report(router, "", message, route_bypass(router, message, &err), &err);
    else if (!strcasecmp(message->address, "/tempo"))
        report(router, "", message, route_tempo(router, message, &err), &err);
    else if (!strcasecmp(message->address, "/side"))
        report(router, "", message, route_side(router, message, &err), &err);
    else if (state.comparison == WFX_COMPARES_SIDES)
        route_to_sides(router, state.chain, message);
    else
        route_to_chain(router, state.chain, message->address, message);
}

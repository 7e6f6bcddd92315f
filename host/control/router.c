#include "host/control/router.h"

#include <string.h>
#include <strings.h>

#include "host/base/library.h"
#include "host/graph/value.h"

/* Controllers send a button as 0 or 1. */
static const char *switch_text(const wfx_osc_message *message)
{
    if (!strcmp(message->text, "0"))
        return "off";
    return !strcmp(message->text, "1") ? "on" : message->text;
}

/* Each route leaves in `line` what it did, or why it failed. */
static wfx_status route_bypass(const wfx_router *router, const wfx_osc_message *message,
                               wfx_error *line)
{
    wfx_value value = {0};
    wfx_status status =
        wfx_value_parse(&wfx_host_params[WFX_KEY_BYPASS], switch_text(message), &value, line);
    if (status == WFX_OK)
        status = wfx_sides_bypass(router->playing, value.number != 0, line);
    if (status == WFX_OK)
        wfx_error_set(line, "bypass %s", value.number != 0 ? "on" : "off");
    return status;
}

static wfx_status route_side(const wfx_router *router, const wfx_osc_message *message,
                             wfx_error *line)
{
    if (router->side_count < 2)
        return wfx_fail(
            line, WFX_ERR_ARGUMENT,
            "there is only one side; start warpfx with option 'b' or option 'b-preset'");
    static const char *const names[2][2] = {{"A", "off"}, {"B", "on"}};
    const char *text = switch_text(message);
    for (size_t side = 0; side < 2; side++) {
        if (!strcasecmp(text, names[side][0]) || !strcasecmp(text, names[side][1])) {
            wfx_sides_select(router->playing, side);
            wfx_error_set(line, "hearing %s", names[side][0]);
            return WFX_OK;
        }
    }
    return wfx_fail(line, WFX_ERR_ARGUMENT, "there is no side " WFX_QUOTED "; send a or b, 0 or 1",
                    message->text);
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

/* NULL unless the address is that of a key of this side. */
static const wfx_param *param_at(const wfx_target *side, const char *address)
{
    key_path path;
    const wfx_entry *entry =
        read_key_path(address, &path)
            ? wfx_entries_find(wfx_processor_spec(side->processor)->first, path.id)
            : NULL;
    return entry ? wfx_entry_param(entry, path.key) : NULL;
}

/* An unknown id or key is left for the engine to explain. */
static wfx_status route_key(const wfx_target *side, const char *address,
                            const wfx_osc_message *message, wfx_error *line)
{
    key_path path;
    if (!read_key_path(address, &path))
        return wfx_fail(line, WFX_ERR_ARGUMENT, "there is no such address; use %s",
                        *side->label ? "/side, /bypass, [/a|/b]/ID/KEY or [/a|/b]/preset"
                                     : "/ID/KEY, /preset or /bypass");
    const wfx_param *param = param_at(side, address);
    char key[sizeof path], value[sizeof message->text + sizeof "kHz"];
    snprintf(key, sizeof key, "%s.%s", path.id, path.key);
    snprintf(value, sizeof value, "%s%s",
             param && param->type == WFX_PARAM_SWITCH ? switch_text(message) : message->text,
             param && message->is_number ? wfx_unit_name(param->unit) : "");
    const wfx_status status = wfx_checked(wfx_processor_set(side->processor, key, value), line);
    if (status == WFX_OK)
        wfx_error_set(line, "set %s=%.1024s", key, value);
    return status;
}

static void answer(wfx_router *router, const char *label, const wfx_osc_message *message,
                   wfx_status status, wfx_error *line)
{
    if (status == WFX_OK)
        wfx_error_set(line, "%s%s", label, line->message);
    else
        wfx_error_set(line, "%sOSC: ignored %s: %s", label, message->address, line->message);
    char topic[sizeof message->address];
    snprintf(topic, sizeof topic, "%.3s%.252s", label, message->address);
    wfx_log_throttle_tell(&router->throttle, topic, status == WFX_OK ? WFX_NOTE : WFX_WARNING,
                          line);
}

/* Marks the sides that an address is for, and returns it without any /a or /b. Without one, it is
 * for both, unless only one has the key. An effect's id may still be "a". */
static const char *address_sides(const wfx_router *router, const char *address, bool meant[2])
{
    meant[0] = true;
    meant[1] = router->side_count == 2;
    if (!meant[1])
        return address;
    const bool for_a = !strncasecmp(address, "/a/", 3), for_b = !strncasecmp(address, "/b/", 3);
    if ((for_a || for_b) && (strchr(address + 3, '/') || !strcasecmp(address + 3, "preset"))) {
        meant[for_a] = false;
        return address + 2;
    }
    const bool in_a = param_at(&router->sides[0], address);
    if (in_a != (param_at(&router->sides[1], address) != NULL))
        meant[in_a] = false;
    return address;
}

static void route_to_sides(wfx_router *router, const wfx_osc_message *message)
{
    bool meant[2];
    const char *address = address_sides(router, message->address, meant);
    for (size_t i = 0; i < 2; i++) {
        if (!meant[i])
            continue;
        wfx_target *side = &router->sides[i];
        wfx_error line;
        const wfx_status status = strcasecmp(address, "/preset") == 0
                                      ? wfx_target_load(side, message->text, &line)
                                      : route_key(side, address, message, &line);
        answer(router, side->label, message, status, &line);
    }
}

void wfx_router_handle(void *context, const wfx_osc_message *message)
{
    wfx_router *router = context;
    wfx_error line;
    if (message->fault)
        answer(router, "", message, wfx_fail(&line, WFX_ERR_ARGUMENT, "%s", message->fault), &line);
    else if (!strcasecmp(message->address, "/bypass"))
        answer(router, "", message, route_bypass(router, message, &line), &line);
    else if (!strcasecmp(message->address, "/side"))
        answer(router, "", message, route_side(router, message, &line), &line);
    else
        route_to_sides(router, message);
}

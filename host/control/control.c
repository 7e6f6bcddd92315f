#include "host/control/control.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/epoll.h>
#include <sys/inotify.h>

#include "host/control/hush.h"
#include "host/control/osc.h"
#include "host/control/target.h"
#include "host/control/timer.h"
#include "host/preset/value.h"

struct wfx_control {
    wfx_target sides[2];
    size_t side_count;
    int epoll, socket;
    wfx_hush hush;
    wfx_osc_inbox inbox;

    /* While serving. */
    wfx_live *live;
    bool *bypass;
};

/* Controllers send a button as 0 or 1. */
static const char *switch_text(const wfx_osc_message *message)
{
    if (!strcmp(message->text, "0"))
        return "off";
    return !strcmp(message->text, "1") ? "on" : message->text;
}

/* Each route leaves in `line` what it did, or why it failed. */
static wfx_status route_bypass(wfx_control *control, const wfx_osc_message *message,
                               wfx_error *line)
{
    wfx_value value = {0};
    wfx_status status =
        wfx_value_parse(&wfx_host_params[WFX_KEY_BYPASS], switch_text(message), &value, line);
    if (status == WFX_OK) {
        *control->bypass = value.number != 0;
        wfx_error_set(line, "bypass %s", *control->bypass ? "on" : "off");
    }
    return status;
}

static wfx_status route_side(const wfx_control *control, const wfx_osc_message *message,
                             wfx_error *line)
{
    if (control->side_count < 2)
        return wfx_fail(line, WFX_ERR_ARGUMENT,
                        "there is only one side; start warpfx with --b or --b-preset");
    static const char *const names[2][2] = {{"A", "off"}, {"B", "on"}};
    const char *text = switch_text(message);
    for (size_t side = 0; side < 2; side++) {
        if (!strcasecmp(text, names[side][0]) || !strcasecmp(text, names[side][1])) {
            wfx_live_pair_select(control->live, side);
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

static const wfx_param *find_param(const wfx_entry *entry, const key_path *path)
{
    const wfx_param *param = NULL;
    for (; entry && !param; entry = entry->next)
        param = strcasecmp(wfx_entry_id(entry), path->id) == 0 ? wfx_entry_param(entry, path->key)
                                                               : find_param(entry->members, path);
    return param;
}

/* NULL unless the address is that of a key of this side. */
static const wfx_param *param_at(const wfx_target *side, const char *address)
{
    const wfx_plan *plan = wfx_live_plan(side->live);
    key_path path;
    return plan->placement_count && read_key_path(address, &path)
               ? find_param(plan->placements[0].entry, &path)
               : NULL;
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
    char assignment[sizeof path + sizeof message->text + sizeof "kHz"];
    snprintf(assignment, sizeof assignment, "%s.%s=%s%s", path.id, path.key,
             param && param->type == WFX_PARAM_SWITCH ? switch_text(message) : message->text,
             param && message->is_number ? wfx_unit_name(param->unit) : "");
    wfx_status status = wfx_live_set(side->live, assignment, line);
    if (status == WFX_OK)
        wfx_error_set(line, "set %.1024s", assignment);
    return status;
}

static void answer(wfx_control *control, const char *label, const wfx_osc_message *message,
                   wfx_status status, wfx_error *line)
{
    if (status == WFX_OK)
        wfx_error_set(line, "%s%s", label, line->message);
    else
        wfx_error_set(line, "%sOSC: ignored %s: %s", label, message->address, line->message);
    char topic[sizeof message->address];
    snprintf(topic, sizeof topic, "%.3s%.252s", label, message->address);
    wfx_hush_tell(&control->hush, topic, status == WFX_OK ? WFX_NOTE : WFX_WARNING, line);
}

/* Marks the sides that an address is for, and returns it without any /a or /b. Without one, it is
 * for both, unless only one has the key. An effect's id may still be "a". */
static const char *address_sides(const wfx_control *control, const char *address, bool meant[2])
{
    meant[0] = true;
    meant[1] = control->side_count == 2;
    if (!meant[1])
        return address;
    const bool for_a = !strncasecmp(address, "/a/", 3), for_b = !strncasecmp(address, "/b/", 3);
    if ((for_a || for_b) && (strchr(address + 3, '/') || !strcasecmp(address + 3, "preset"))) {
        meant[for_a] = false;
        return address + 2;
    }
    const bool in_a = param_at(&control->sides[0], address);
    if (in_a != (param_at(&control->sides[1], address) != NULL))
        meant[in_a] = false;
    return address;
}

static void route_to_sides(wfx_control *control, const wfx_osc_message *message)
{
    bool meant[2];
    const char *address = address_sides(control, message->address, meant);
    for (size_t i = 0; i < 2; i++) {
        if (!meant[i])
            continue;
        wfx_target *side = &control->sides[i];
        wfx_error line;
        const wfx_status status = strcasecmp(address, "/preset") == 0
                                      ? wfx_target_load(side, message->text, &line)
                                      : route_key(side, address, message, &line);
        answer(control, side->label, message, status, &line);
    }
}

static void handle(void *context, const wfx_osc_message *message)
{
    wfx_control *control = context;
    wfx_error line;
    if (message->fault)
        answer(control, "", message, wfx_fail(&line, WFX_ERR_ARGUMENT, "%s", message->fault),
               &line);
    else if (!strcasecmp(message->address, "/bypass"))
        answer(control, "", message, route_bypass(control, message, &line), &line);
    else if (!strcasecmp(message->address, "/side"))
        answer(control, "", message, route_side(control, message, &line), &line);
    else
        route_to_sides(control, message);
}

static bool wait_for(const wfx_control *control, int fd)
{
    return epoll_ctl(control->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) ==
           0;
}

static bool open_side(wfx_control *control, const wfx_control_options *options, size_t index)
{
    static const char *const labels[] = {"A: ", "B: "};
    wfx_target *side = &control->sides[index];
    const char *path = options->sides[index].preset_path;
    side->label = options->side_count == 2 ? labels[index] : "";
    side->listener = options->listener;
    side->source = options->sides[index].source;
    side->watch.timer = wfx_timer_open();
    /* A user has few inotify instances, and a run that can never have a preset needs none. */
    side->watch.inotify = path || options->address ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1;
    control->side_count++;
    if (!wait_for(control, side->watch.timer) ||
        (side->watch.inotify >= 0 && !wait_for(control, side->watch.inotify)))
        return false;
    if (path)
        wfx_target_begin(side, path);
    return true;
}

static wfx_status open_descriptors(wfx_control *control, const wfx_control_options *options,
                                   wfx_error *err)
{
    control->socket = -1;
    control->epoll = epoll_create1(EPOLL_CLOEXEC);
    control->hush.timer = wfx_timer_open();
    wfx_status status =
        options->address ? wfx_osc_listen(options->address, &control->socket, err) : WFX_OK;
    if (status != WFX_OK)
        return status;

    bool waiting = wait_for(control, control->hush.timer) &&
                   (control->socket < 0 || wait_for(control, control->socket));
    for (size_t i = 0; i < options->side_count && waiting; i++)
        waiting = open_side(control, options, i);
    if (waiting)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_FILE, "cannot wait for changes: %s; raise 'ulimit -n'",
                    strerror(errno));
}

wfx_status wfx_control_open(const wfx_control_options *options, wfx_control **out, wfx_error *err)
{
    *out = NULL;
    wfx_control *control = calloc(1, sizeof *control);
    if (!control)
        return wfx_out_of_memory(err);
    control->hush.listener = options->listener;
    control->inbox.handle = handle;
    control->inbox.context = control;

    wfx_status status = open_descriptors(control, options, err);
    if (status != WFX_OK) {
        wfx_control_close(control);
        return status;
    }
    *out = control;
    return WFX_OK;
}

int wfx_control_fd(const wfx_control *control)
{
    return control->epoll;
}

void wfx_control_serve(wfx_control *control, wfx_live *live, bool *bypass)
{
    control->live = live;
    control->bypass = bypass;
    for (size_t i = 0; i < control->side_count; i++) {
        control->sides[i].live = wfx_live_side(live, i);
        wfx_target_reload_if_saved(&control->sides[i]);
    }
    if (control->socket >= 0)
        wfx_osc_receive(control->socket, &control->inbox);
    wfx_hush_serve(&control->hush);
}

const char *wfx_control_loaded(const wfx_control *control, size_t side)
{
    return *control->sides[side].loaded ? control->sides[side].loaded : NULL;
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

void wfx_control_close(wfx_control *control)
{
    if (!control)
        return;
    close_if_open(control->epoll);
    close_if_open(control->socket);
    close_if_open(control->hush.timer);
    for (size_t i = 0; i < control->side_count; i++) {
        close_if_open(control->sides[i].watch.inotify);
        close_if_open(control->sides[i].watch.timer);
    }
    free(control);
}

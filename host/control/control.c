#include "host/control/control.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "host/control/hush.h"
#include "host/control/osc.h"
#include "host/control/timer.h"
#include "host/control/watch.h"
#include "host/preset/shelf.h"
#include "host/preset/value.h"

struct wfx_control {
    wfx_recipe_source source;
    char first_path[PATH_MAX]; /* of the preset that the source's overrides are meant for */
    wfx_listener listener;
    int epoll, socket;
    wfx_watch watch;
    wfx_hush hush;
    wfx_osc_inbox inbox;

    /* While serving. */
    wfx_live *live;
    bool *bypass;
};

/* A preset that cannot be watched is no reason to stop the music. */
static void follow(wfx_control *control, const char *path)
{
    wfx_error err;
    if (wfx_watch_follow(&control->watch, path, &err) != WFX_OK)
        wfx_tell(control->listener, WFX_WARNING, "%s", err.message);
}

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat file, other;
    return stat(path, &file) == 0 && stat(other_path, &other) == 0 && file.st_dev == other.st_dev &&
           file.st_ino == other.st_ino;
}

/* Takes a file's path, or else NULL and the name of a built-in preset. */
static wfx_status load(const wfx_control *control, const char *path, const char *name,
                       wfx_error *err)
{
    wfx_recipe_source source = {.effects = control->source.effects,
                                .preset = path ? path : name,
                                .loaders = control->source.loaders};
    const char *first = control->source.preset;
    if (path ? is_same_file(path, control->first_path) : first && !strcmp(name, first)) {
        source.overrides = control->source.overrides;
        source.override_count = control->source.override_count;
    }
    wfx_recipe *recipe;
    wfx_status status = wfx_recipe_create(&source, &recipe, err);
    return status == WFX_OK ? wfx_live_load(control->live, recipe, err) : status;
}

static void reload(wfx_control *control)
{
    const char *path = control->watch.path;
    follow(control, path);
    wfx_error err;
    if (load(control, path, NULL, &err) == WFX_OK)
        wfx_tell(control->listener, WFX_NOTE, "reloaded %s", path);
    else
        wfx_tell(control->listener, WFX_WARNING, "kept the old sound: %s", err.message);
}

/* Each route leaves in `line` what it did, or why it failed. */
static wfx_status route_preset(wfx_control *control, const char *preset, wfx_error *line)
{
    char *path;
    wfx_status status = wfx_shelf_find(preset, &path, line);
    if (status == WFX_OK)
        status = load(control, path, preset, line);
    if (status == WFX_OK) {
        follow(control, path ? path : "");
        wfx_error_set(line, "loaded %s", path ? path : preset);
    }
    free(path);
    return status;
}

/* Controllers send a button as 0 or 1. */
static const char *switch_text(const wfx_osc_message *message)
{
    if (!strcmp(message->text, "0"))
        return "off";
    return !strcmp(message->text, "1") ? "on" : message->text;
}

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

static const wfx_param *find_param(const wfx_entry *entry, const char *id, const char *key)
{
    const wfx_param *param = NULL;
    for (; entry && !param; entry = entry->next)
        param = strcasecmp(wfx_entry_id(entry), id) == 0 ? wfx_entry_param(entry, key)
                                                         : find_param(entry->members, id, key);
    return param;
}

static wfx_status route_key(wfx_control *control, const wfx_osc_message *message, wfx_error *line)
{
    char id[sizeof message->address], key[sizeof message->address], extra;
    if (sscanf(message->address, "/%[^/.=]/%[^/=]%c", id, key, &extra) != 2)
        return wfx_fail(line, WFX_ERR_ARGUMENT,
                        "there is no such address; use /ID/KEY, /preset or /bypass");

    /* An unknown id or key is left for the engine to explain. */
    const wfx_plan *plan = wfx_live_plan(control->live);
    const wfx_param *param =
        plan->placement_count ? find_param(plan->placements[0].entry, id, key) : NULL;
    char assignment[sizeof id + sizeof key + sizeof message->text + sizeof "kHz"];
    snprintf(assignment, sizeof assignment, "%s.%s=%s%s", id, key,
             param && param->type == WFX_PARAM_SWITCH ? switch_text(message) : message->text,
             param && message->is_number ? wfx_unit_name(param->unit) : "");
    wfx_status status = wfx_live_set(control->live, assignment, line);
    if (status == WFX_OK)
        wfx_error_set(line, "set %.1024s", assignment);
    return status;
}

static wfx_status route(wfx_control *control, const wfx_osc_message *message, wfx_error *line)
{
    if (message->fault)
        return wfx_fail(line, WFX_ERR_ARGUMENT, "%s", message->fault);
    if (!strcasecmp(message->address, "/preset"))
        return route_preset(control, message->text, line);
    if (!strcasecmp(message->address, "/bypass"))
        return route_bypass(control, message, line);
    return route_key(control, message, line);
}

static void handle(void *context, const wfx_osc_message *message)
{
    wfx_control *control = context;
    wfx_error line;
    const bool failed = route(control, message, &line) != WFX_OK;
    if (failed)
        wfx_error_set(&line, "OSC: ignored %s: %s", message->address, line.message);
    wfx_hush_tell(&control->hush, message->address, failed ? WFX_WARNING : WFX_NOTE, &line);
}

static bool wait_for(const wfx_control *control, int fd)
{
    return epoll_ctl(control->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) ==
           0;
}

static wfx_status open_descriptors(wfx_control *control, const wfx_control_options *options,
                                   wfx_error *err)
{
    control->socket = -1;
    control->epoll = epoll_create1(EPOLL_CLOEXEC);
    control->watch.timer = wfx_timer_open();
    control->hush.timer = wfx_timer_open();
    /* A user has few inotify instances, and a run that can never have a preset needs none. */
    control->watch.inotify =
        options->preset_path || options->address ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1;

    wfx_status status =
        options->address ? wfx_osc_listen(options->address, &control->socket, err) : WFX_OK;
    if (status != WFX_OK)
        return status;
    if (wait_for(control, control->watch.timer) && wait_for(control, control->hush.timer) &&
        (control->watch.inotify < 0 || wait_for(control, control->watch.inotify)) &&
        (control->socket < 0 || wait_for(control, control->socket)))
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
    control->source = options->source;
    control->listener = control->hush.listener = options->listener;
    control->inbox.handle = handle;
    control->inbox.context = control;

    wfx_status status = open_descriptors(control, options, err);
    if (status != WFX_OK) {
        wfx_control_close(control);
        return status;
    }
    if (options->preset_path) {
        snprintf(control->first_path, sizeof control->first_path, "%s", options->preset_path);
        follow(control, options->preset_path);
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
    if (wfx_watch_saved(&control->watch))
        reload(control);
    if (control->socket >= 0)
        wfx_osc_receive(control->socket, &control->inbox);
    wfx_hush_serve(&control->hush);
}

void wfx_control_close(wfx_control *control)
{
    if (!control)
        return;
    const int fds[] = {control->epoll, control->socket, control->watch.inotify,
                       control->watch.timer, control->hush.timer};
    for (size_t i = 0; i < sizeof fds / sizeof *fds; i++)
        if (fds[i] >= 0)
            close(fds[i]);
    free(control);
}

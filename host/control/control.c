#include "host/control/control.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>

#include "host/control/router.h"
#include "host/control/timer.h"

struct wfx_control {
    int epoll, socket;
    wfx_osc_inbox inbox;
    wfx_router router;
};

static bool wait_for(const wfx_control *control, int fd)
{
    return epoll_ctl(control->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) ==
           0;
}

static bool open_side(wfx_control *control, const wfx_control_options *options, size_t index)
{
    static const char *const labels[] = {"A: ", "B: "};
    wfx_target *side = &control->router.sides[index];
    const char *path = options->sides[index].preset_path;
    side->label = options->side_count == 2 ? labels[index] : "";
    side->listener = options->listener;
    side->source = options->sides[index].source;
    side->watch.timer = wfx_timer_open();
    /* A user has few inotify instances, and a run that can never have a preset needs none. */
    side->watch.inotify = path || options->address ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1;
    control->router.side_count++;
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
    control->router.throttle.timer = wfx_timer_open();
    wfx_status status =
        options->address ? wfx_osc_listen(options->address, &control->socket, err) : WFX_OK;
    if (status != WFX_OK)
        return status;

    bool waiting = wait_for(control, control->router.throttle.timer) &&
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
    control->router.throttle.listener = options->listener;
    control->inbox.handle = wfx_router_handle;
    control->inbox.context = &control->router;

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

void wfx_control_serve(wfx_control *control, wfx_sides *sides)
{
    control->router.playing = sides;
    for (size_t i = 0; i < control->router.side_count; i++) {
        control->router.sides[i].processor = wfx_sides_processor(sides, i);
        wfx_target_reload_if_saved(&control->router.sides[i]);
    }
    if (control->socket >= 0)
        wfx_osc_receive(control->socket, &control->inbox);
    wfx_log_throttle_serve(&control->router.throttle);
}

const char *wfx_control_loaded(const wfx_control *control, size_t side)
{
    return *control->router.sides[side].loaded ? control->router.sides[side].loaded : NULL;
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
    close_if_open(control->router.throttle.timer);
    for (size_t i = 0; i < control->router.side_count; i++) {
        close_if_open(control->router.sides[i].watch.inotify);
        close_if_open(control->router.sides[i].watch.timer);
    }
    free(control);
}

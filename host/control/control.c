#include "host/control/control.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/control/events.h"
#include "host/control/router.h"

struct wfx_control {
    int epoll;
    wfx_osc_inbox inbox;
    wfx_router router;
    wfx_midi *midi;
};

static wfx_status open_sources(wfx_control *control, const wfx_editor_options *options,
                               const char *address, wfx_error *err)
{
    wfx_router *router = &control->router;
    router->socket = -1;
    control->epoll = epoll_create1(EPOLL_CLOEXEC);
    wfx_status status = address ? wfx_osc_listen(address, &router->socket, err) : WFX_OK;
    if (status == WFX_OK)
        status = wfx_editor_create(options, &router->editor, err);
    if (status == WFX_OK)
        status = wfx_midi_create(router->editor, options, &control->midi, err);
    if (status != WFX_OK)
        return status;
    if (wfx_epoll_add(control->epoll, wfx_editor_fd(router->editor)) &&
        wfx_epoll_add(control->epoll, wfx_midi_fd(control->midi)) &&
        (router->socket < 0 || wfx_epoll_add(control->epoll, router->socket)))
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_FILE, "cannot wait for changes: %s; raise 'ulimit -n'",
                    strerror(errno));
}

wfx_status wfx_control_open(const wfx_editor_options *options, const char *address,
                            wfx_control **out, wfx_error *err)
{
    *out = NULL;
    wfx_control *control = calloc(1, sizeof *control);
    if (!control)
        return wfx_out_of_memory(err);
    control->inbox.handle = wfx_router_handle;
    control->inbox.context = &control->router;

    wfx_status status = open_sources(control, options, address, err);
    if (status != WFX_OK) {
        wfx_control_close(control);
        return status;
    }
    *out = control;
    return WFX_OK;
}

wfx_editor *wfx_control_editor(const wfx_control *control)
{
    return control->router.editor;
}

wfx_midi *wfx_control_midi(const wfx_control *control)
{
    return control->midi;
}

int wfx_control_fd(const wfx_control *control)
{
    return control->epoll;
}

/* MIDI comes first, since the audio thread has acted on it already. */
void wfx_control_serve(wfx_control *control)
{
    wfx_midi_serve(control->midi);
    wfx_editor_serve(control->router.editor);
    if (control->router.socket >= 0)
        wfx_osc_receive(control->router.socket, &control->inbox);
    wfx_midi_follow_maps(control->midi);
}

void wfx_control_close(wfx_control *control)
{
    if (!control)
        return;
    wfx_midi_destroy(control->midi);
    wfx_editor_destroy(control->router.editor);
    if (control->epoll >= 0)
        close(control->epoll);
    if (control->router.socket >= 0)
        close(control->router.socket);
    free(control);
}

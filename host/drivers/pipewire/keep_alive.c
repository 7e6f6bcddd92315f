#include "host/drivers/pipewire/keep_alive.h"

/* Taking the buffer gives it back. */
static void on_process(void *context, struct spa_io_position *position)
{
    wfx_pw.filter_get_dsp_buffer(((wfx_pw_keep_alive *)context)->port,
                                 (uint32_t)position->clock.duration);
}

bool wfx_pw_keep_alive_open(wfx_pw_keep_alive *self, const wfx_pw_server *server, const char *name)
{
    static const struct pw_filter_events events = {PW_VERSION_FILTER_EVENTS, .process = on_process};
    char own_name[WFX_PW_NAME_BYTES];
    snprintf(own_name, sizeof own_name, "%s.tail", name);
    /* With no media class, it is left alone by session managers and out of sound settings. */
    self->filter = wfx_pw.filter_new(server->core, own_name,
                                     wfx_pw.properties_new(PW_KEY_NODE_NAME, own_name, NULL));
    if (!self->filter)
        return false;
    wfx_pw.filter_add_listener(self->filter, &self->listener, &events, self);
    self->port =
        wfx_pw.filter_add_port(self->filter, PW_DIRECTION_INPUT, PW_FILTER_PORT_FLAG_MAP_BUFFERS, 0,
                               wfx_pw.properties_new(PW_KEY_FORMAT_DSP, "32 bit float mono audio",
                                                     PW_KEY_PORT_NAME, "in", NULL),
                               NULL, 0);
    return self->port &&
           wfx_pw.filter_connect(self->filter, PW_FILTER_FLAG_RT_PROCESS, NULL, 0) >= 0;
}

wfx_pw_node *wfx_pw_keep_alive_node(const wfx_pw_keep_alive *self, const wfx_pw_server *server)
{
    return self->filter ? wfx_pw_node_at(server, wfx_pw.filter_get_node_id(self->filter)) : NULL;
}

void wfx_pw_keep_alive_close(wfx_pw_keep_alive *self)
{
    if (self->filter)
        wfx_pw.filter_destroy(self->filter);
    *self = (wfx_pw_keep_alive){0};
}

#include "host/drivers/pipewire/keep_alive.h"

bool wfx_pw_keep_alive_open(wfx_pw_keep_alive *self, const wfx_pw_server *server, const char *name)
{
    char own_name[WFX_PW_NAME_BYTES];
    snprintf(own_name, sizeof own_name, "%s.tail", name);
    /* With a media class of its own, session managers leave it alone and sound settings hide it. */
    const struct spa_dict_item items[] = {{PW_KEY_FACTORY_NAME, "support.null-audio-sink"},
                                          {PW_KEY_NODE_NAME, own_name},
                                          {PW_KEY_MEDIA_CLASS, "KeepAlive"},
                                          {PW_KEY_PRIORITY_DRIVER, "0"},
                                          {"audio.position", "MONO"},
                                          {"adapter.auto-port-config", "{ mode = dsp }"}};
    self->node = pw_core_create_object(server->core, "adapter", PW_TYPE_INTERFACE_Node,
                                       PW_VERSION_NODE, &SPA_DICT_INIT_ARRAY(items), 0);
    return self->node != NULL;
}

wfx_pw_node *wfx_pw_keep_alive_node(const wfx_pw_keep_alive *self, const wfx_pw_server *server)
{
    return self->node ? wfx_pw_node_at(server, wfx_pw.proxy_get_bound_id(self->node)) : NULL;
}

void wfx_pw_keep_alive_close(wfx_pw_keep_alive *self)
{
    if (self->node)
        wfx_pw.proxy_destroy(self->node);
    self->node = NULL;
}

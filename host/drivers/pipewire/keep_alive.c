#include "host/drivers/pipewire/keep_alive.h"

#include <spa/param/audio/format-utils.h>

/* A session manager would otherwise do this. */
static void add_port(struct pw_proxy *node)
{
    uint8_t bytes[1024];
    struct spa_pod_builder builder = SPA_POD_BUILDER_INIT(bytes, sizeof bytes);
    struct spa_audio_info_raw mono = {.format = SPA_AUDIO_FORMAT_F32P,
                                      .rate = 48000,
                                      .channels = 1,
                                      .position = {SPA_AUDIO_CHANNEL_MONO}};
    const struct spa_pod *format = spa_format_audio_raw_build(&builder, SPA_PARAM_Format, &mono);
    const struct spa_pod *ports = spa_pod_builder_add_object(
        &builder, SPA_TYPE_OBJECT_ParamPortConfig, SPA_PARAM_PortConfig,
        SPA_PARAM_PORT_CONFIG_direction, SPA_POD_Id(SPA_DIRECTION_INPUT),
        SPA_PARAM_PORT_CONFIG_mode, SPA_POD_Id(SPA_PARAM_PORT_CONFIG_MODE_dsp),
        SPA_PARAM_PORT_CONFIG_format, SPA_POD_Pod(format));
    pw_node_set_param((struct pw_node *)node, SPA_PARAM_PortConfig, 0, ports);
}

bool wfx_pw_keep_alive_open(wfx_pw_keep_alive *self, const wfx_pw_server *server, const char *name)
{
    char own_name[WFX_PW_NAME_BYTES];
    snprintf(own_name, sizeof own_name, "%s.tail", name);
    /* With a media class of its own, session managers leave it alone and sound settings hide it. */
    const struct spa_dict_item items[] = {{PW_KEY_FACTORY_NAME, "support.null-audio-sink"},
                                          {PW_KEY_NODE_NAME, own_name},
                                          {PW_KEY_MEDIA_CLASS, "KeepAlive"},
                                          {PW_KEY_NODE_DRIVER, "false"},
                                          {"audio.position", "MONO"}};
    self->node = pw_core_create_object(server->core, "adapter", PW_TYPE_INTERFACE_Node,
                                       PW_VERSION_NODE, &SPA_DICT_INIT_ARRAY(items), 0);
    if (self->node)
        add_port(self->node);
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

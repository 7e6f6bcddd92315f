#include "host/drivers/pipewire/server.h"

#include <pipewire/extensions/metadata.h>
#include <spa/utils/json.h>
#include <stdlib.h>
#include <string.h>

#include "host/drivers/positions.h"

enum { TIMEOUT_SECONDS = 5 };

typedef struct node_link {
    struct spa_list link;
    uint32_t id, from, to;
} node_link;

static const char *text_of(const struct spa_dict *props, const char *key)
{
    const char *text = props ? spa_dict_lookup(props, key) : NULL;
    return text ? text : "";
}

static uint32_t number_in(const char *text)
{
    return text ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

static void tell_change(const wfx_pw_server *server)
{
    if (server->changed)
        server->changed(server->changed_context);
}

static void on_node_info(void *context, const struct pw_node_info *info)
{
    wfx_pw_node *node = context;
    if (info->change_mask & PW_NODE_CHANGE_MASK_PROPS)
        snprintf(node->link_group, sizeof node->link_group, "%s",
                 text_of(info->props, PW_KEY_NODE_LINK_GROUP));
}

static void add_node(wfx_pw_server *server, uint32_t id, const struct spa_dict *props)
{
    static const struct pw_node_events events = {PW_VERSION_NODE_EVENTS, .info = on_node_info};
    wfx_pw_node *node = calloc(1, sizeof *node);
    if (!node)
        return;
    const char *class = text_of(props, PW_KEY_MEDIA_CLASS);
    const char *description = text_of(props, PW_KEY_NODE_DESCRIPTION);
    const bool duplex = !strcmp(class, "Audio/Duplex");
    node->server = server;
    node->id = id;
    node->is_card[WFX_CAPTURE] =
        duplex || !strcmp(class, "Audio/Source") || !strcmp(class, "Audio/Source/Virtual");
    node->is_card[WFX_PLAYBACK] = duplex || !strcmp(class, "Audio/Sink");
    snprintf(node->serial, sizeof node->serial, "%s", text_of(props, PW_KEY_OBJECT_SERIAL));
    snprintf(node->name, sizeof node->name, "%s", text_of(props, PW_KEY_NODE_NAME));
    snprintf(node->description, sizeof node->description, "%s",
             *description ? description : text_of(props, PW_KEY_NODE_NAME));
    node->proxy =
        pw_registry_bind(server->registry, id, PW_TYPE_INTERFACE_Node, PW_VERSION_NODE, 0);
    if (node->proxy)
        pw_node_add_listener((struct pw_node *)node->proxy, &node->listener, &events, node);
    spa_list_append(&server->nodes, &node->link);
}

static void add_port(wfx_pw_server *server, uint32_t id, const struct spa_dict *props)
{
    const char *format = text_of(props, PW_KEY_FORMAT_DSP);
    const bool is_midi = strstr(format, "midi") || strstr(format, "UMP");
    wfx_pw_port *port = is_midi || strstr(format, "audio") ? malloc(sizeof *port) : NULL;
    if (!port)
        return;
    const char *position = text_of(props, PW_KEY_AUDIO_CHANNEL);
    const bool in = !strcmp(text_of(props, PW_KEY_PORT_DIRECTION), "in");
    *port = (wfx_pw_port){.id = id,
                          .node = number_in(text_of(props, PW_KEY_NODE_ID)),
                          .channel = number_in(text_of(props, PW_KEY_PORT_ID)),
                          .direction = in ? SPA_DIRECTION_INPUT : SPA_DIRECTION_OUTPUT,
                          .is_monitor = spa_atob(text_of(props, PW_KEY_PORT_MONITOR)),
                          .speaker = wfx_position_named(position, strlen(position)),
                          .is_midi = is_midi};
    snprintf(port->name, sizeof port->name, "%s", text_of(props, PW_KEY_PORT_NAME));
    snprintf(port->alias, sizeof port->alias, "%s", text_of(props, PW_KEY_PORT_ALIAS));
    spa_list_append(&server->ports, &port->link);
}

static void add_link(wfx_pw_server *server, uint32_t id, const struct spa_dict *props)
{
    node_link *link = malloc(sizeof *link);
    if (!link)
        return;
    *link = (node_link){.id = id,
                        .from = number_in(text_of(props, PW_KEY_LINK_OUTPUT_NODE)),
                        .to = number_in(text_of(props, PW_KEY_LINK_INPUT_NODE))};
    spa_list_append(&server->links, &link->link);
}

/* From {"name": "..."}, or from NULL for none. */
static void read_name(const char *json, char name[WFX_PW_NAME_BYTES])
{
    struct spa_json all, object;
    char key[16];
    *name = '\0';
    spa_json_init(&all, json, json ? strlen(json) : 0);
    if (spa_json_enter_object(&all, &object) <= 0)
        return;
    while (spa_json_get_string(&object, key, sizeof key) > 0) {
        if (!strcmp(key, "name"))
            spa_json_get_string(&object, name, WFX_PW_NAME_BYTES);
        else
            spa_json_next(&object, &(const char *){NULL});
    }
}

static int on_metadata(void *context, uint32_t subject, const char *key, const char *type,
                       const char *value)
{
    (void)type;
    wfx_pw_server *server = context;
    const struct {
        const char *key;
        uint32_t *number;
    } settings[] = {{"clock.rate", &server->rate_hz},
                    {"clock.force-rate", &server->forced_rate_hz},
                    {"clock.quantum", &server->quantum},
                    {"clock.force-quantum", &server->forced_quantum},
                    {"clock.max-quantum", &server->max_quantum}};
    if (subject != PW_ID_CORE)
        return 0;
    for (size_t i = 0; i < SPA_N_ELEMENTS(settings); i++)
        if (spa_streq(key, settings[i].key))
            *settings[i].number = number_in(value);
    if (spa_streq(key, "default.audio.source"))
        read_name(value, server->default_names[WFX_CAPTURE]);
    if (spa_streq(key, "default.audio.sink"))
        read_name(value, server->default_names[WFX_PLAYBACK]);
    tell_change(server);
    return 0;
}

static void add_metadata(wfx_pw_server *server, uint32_t id, const struct spa_dict *props)
{
    static const struct pw_metadata_events events = {PW_VERSION_METADATA_EVENTS, on_metadata};
    const char *name = text_of(props, PW_KEY_METADATA_NAME);
    struct wfx_pw_metadata *metadata = !strcmp(name, "default")    ? &server->defaults
                                       : !strcmp(name, "settings") ? &server->settings
                                                                   : NULL;
    if (!metadata || metadata->proxy)
        return;
    metadata->id = id;
    metadata->proxy =
        pw_registry_bind(server->registry, id, PW_TYPE_INTERFACE_Metadata, PW_VERSION_METADATA, 0);
    if (metadata->proxy)
        pw_metadata_add_listener((struct pw_metadata *)metadata->proxy, &metadata->listener,
                                 &events, server);
}

static void on_global(void *context, uint32_t id, uint32_t permissions, const char *type,
                      uint32_t version, const struct spa_dict *props)
{
    (void)permissions, (void)version;
    if (!strcmp(type, PW_TYPE_INTERFACE_Node))
        add_node(context, id, props);
    else if (!strcmp(type, PW_TYPE_INTERFACE_Port))
        add_port(context, id, props);
    else if (!strcmp(type, PW_TYPE_INTERFACE_Link))
        add_link(context, id, props);
    else if (!strcmp(type, PW_TYPE_INTERFACE_Metadata))
        add_metadata(context, id, props);
    tell_change(context);
}

static void unbind(struct pw_proxy **proxy, struct spa_hook *listener)
{
    if (!*proxy)
        return;
    spa_hook_remove(listener);
    wfx_pw.proxy_destroy(*proxy);
    *proxy = NULL;
}

/* PW_ID_ANY forgets everything. */
static void forget(wfx_pw_server *server, uint32_t id)
{
    const bool all = id == PW_ID_ANY;
    wfx_pw_node *node, *next_node;
    spa_list_for_each_safe (node, next_node, &server->nodes, link) {
        if (all || node->id == id) {
            unbind(&node->proxy, &node->listener);
            spa_list_remove(&node->link);
            free(node);
        }
    }
    wfx_pw_port *port, *next_port;
    spa_list_for_each_safe (port, next_port, &server->ports, link) {
        if (all || port->id == id) {
            spa_list_remove(&port->link);
            free(port);
        }
    }
    node_link *link, *next_link;
    spa_list_for_each_safe (link, next_link, &server->links, link) {
        if (all || link->id == id) {
            spa_list_remove(&link->link);
            free(link);
        }
    }
    if (all || server->defaults.id == id)
        unbind(&server->defaults.proxy, &server->defaults.listener);
    if (all || server->settings.id == id)
        unbind(&server->settings.proxy, &server->settings.listener);
}

static void on_global_remove(void *context, uint32_t id)
{
    forget(context, id);
    tell_change(context);
}

static void on_done(void *context, uint32_t id, int sequence)
{
    wfx_pw_server *server = context;
    if (id == PW_ID_CORE)
        server->answered = sequence;
    wfx_pw.thread_loop_signal(server->loop, false);
}

static void on_error(void *context, uint32_t id, int sequence, int error, const char *message)
{
    (void)sequence, (void)message;
    wfx_pw_server *server = context;
    if (id != PW_ID_CORE || error != -EPIPE)
        return;
    server->lost = true;
    wfx_pw.thread_loop_signal(server->loop, false);
    tell_change(server);
}

bool wfx_pw_round_trip(wfx_pw_server *server)
{
    const int sequence = pw_core_sync(server->core, PW_ID_CORE, 0);
    while (server->answered != sequence)
        if (server->lost || wfx_pw.thread_loop_timed_wait(server->loop, TIMEOUT_SECONDS) != 0)
            return false;
    return true;
}

static bool copy_graph(wfx_pw_server *server)
{
    static const struct pw_core_events core_events = {PW_VERSION_CORE_EVENTS, .done = on_done,
                                                      .error = on_error};
    static const struct pw_registry_events registry_events = {PW_VERSION_REGISTRY_EVENTS, on_global,
                                                              on_global_remove};
    server->core = wfx_pw.context_connect(server->context, NULL, 0);
    if (!server->core)
        return false;
    server->registry = pw_core_get_registry(server->core, PW_VERSION_REGISTRY, 0);
    if (!server->registry)
        return false;
    pw_core_add_listener(server->core, &server->core_listener, &core_events, server);
    pw_registry_add_listener(server->registry, &server->registry_listener, &registry_events,
                             server);
    /* Two round trips: one for the objects, and one for their properties. */
    bool answers = true;
    for (int trip = 0; trip < 2; trip++)
        answers = answers && wfx_pw_round_trip(server);
    return answers;
}

wfx_status wfx_pw_connect(wfx_pw_server *server, const char *client_name, wfx_error *err)
{
    spa_list_init(&server->nodes);
    spa_list_init(&server->ports);
    spa_list_init(&server->links);
    const wfx_status status = wfx_pw_load(err);
    if (status != WFX_OK)
        return status;
    server->loop = wfx_pw.thread_loop_new("warpfx-pipewire", NULL);
    /* The caller sets the priority of the audio thread, with that of its own workers. */
    if (server->loop)
        server->context = wfx_pw.context_new(
            wfx_pw.thread_loop_get_loop(server->loop),
            wfx_pw.properties_new(PW_KEY_APP_NAME, client_name, "module.rt", "false", NULL), 0);
    bool connected = server->context && wfx_pw.thread_loop_start(server->loop) >= 0;
    if (connected) {
        wfx_pw.thread_loop_lock(server->loop);
        connected = copy_graph(server);
        wfx_pw.thread_loop_unlock(server->loop);
    }
    return connected ? WFX_OK
                     : wfx_fail(err, WFX_ERR_DEVICE,
                                "no PipeWire server answers; start it, and WirePlumber with it");
}

void wfx_pw_disconnect(wfx_pw_server *server)
{
    if (server->loop)
        wfx_pw.thread_loop_stop(server->loop);
    forget(server, PW_ID_ANY);
    if (server->registry)
        unbind((struct pw_proxy **)&server->registry, &server->registry_listener);
    if (server->core)
        wfx_pw.core_disconnect(server->core);
    if (server->context)
        wfx_pw.context_destroy(server->context);
    if (server->loop)
        wfx_pw.thread_loop_destroy(server->loop);
    *server = (wfx_pw_server){0};
}

wfx_pw_node *wfx_pw_node_at(const wfx_pw_server *server, uint32_t id)
{
    wfx_pw_node *node;
    spa_list_for_each (node, &server->nodes, link)
        if (node->id == id)
            return node;
    return NULL;
}

wfx_pw_node *wfx_pw_card_named(const wfx_pw_server *server, const char *name,
                               wfx_direction direction)
{
    wfx_pw_node *node;
    spa_list_for_each (node, &server->nodes, link)
        if (node->is_card[direction] && spa_streq(node->name, name))
            return node;
    return NULL;
}

const wfx_pw_port *wfx_pw_port_of(const wfx_pw_node *node, enum spa_direction direction,
                                  uint32_t channel)
{
    const wfx_pw_port *port;
    spa_list_for_each (port, &node->server->ports, link)
        if (port->node == node->id && port->direction == direction && port->channel == channel &&
            !port->is_midi)
            return port;
    return NULL;
}

bool wfx_pw_is_fed(const wfx_pw_server *server, uint32_t node)
{
    const node_link *link;
    spa_list_for_each (link, &server->links, link)
        if (link->to == node)
            return true;
    return false;
}

static void reach(wfx_pw_node *node)
{
    if (!node || node->reached)
        return;
    node->reached = true;
    const node_link *link;
    spa_list_for_each (link, &node->server->links, link)
        if (link->from == node->id)
            reach(wfx_pw_node_at(node->server, link->to));
    wfx_pw_node *other;
    spa_list_for_each (other, &node->server->nodes, link)
        if (*node->link_group && !strcmp(other->link_group, node->link_group))
            reach(other);
}

bool wfx_pw_feeds(wfx_pw_node *from, const wfx_pw_node *to)
{
    wfx_pw_node *node;
    spa_list_for_each (node, &from->server->nodes, link)
        node->reached = false;
    reach(from);
    return to->reached;
}

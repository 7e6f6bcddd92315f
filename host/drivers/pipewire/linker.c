#include "host/drivers/pipewire/linker.h"

#include <pipewire/extensions/metadata.h>
#include <string.h>

static void destroy_link(wfx_pw_own_link *link)
{
    if (link->proxy)
        wfx_pw.proxy_destroy(link->proxy);
    *link = (wfx_pw_own_link){0};
}

void wfx_pw_own_link_set(const wfx_pw_server *server, wfx_pw_own_link *link,
                         const wfx_pw_port *from, const wfx_pw_port *to, bool passive)
{
    if (!from || !to || link->from != from->id || link->to != to->id)
        destroy_link(link);
    if (!from || !to || link->proxy)
        return;
    char output[16], input[16];
    snprintf(output, sizeof output, "%u", from->id);
    snprintf(input, sizeof input, "%u", to->id);
    const struct spa_dict_item items[] = {{PW_KEY_LINK_OUTPUT_PORT, output},
                                          {PW_KEY_LINK_INPUT_PORT, input},
                                          {PW_KEY_LINK_PASSIVE, passive ? "true" : "false"}};
    *link = (wfx_pw_own_link){pw_core_create_object(server->core, "link-factory",
                                                    PW_TYPE_INTERFACE_Link, PW_VERSION_LINK,
                                                    &SPA_DICT_INIT_ARRAY(items), 0),
                              from->id, to->id};
}

static void join(const wfx_pw_linker *self, wfx_pw_own_link *link, const wfx_pw_node *from,
                 const wfx_pw_node *to, uint32_t channel, bool passive)
{
    wfx_pw_own_link_set(self->server, link,
                        from ? wfx_pw_port_of(from, SPA_DIRECTION_OUTPUT, channel) : NULL,
                        to ? wfx_pw_port_of(to, SPA_DIRECTION_INPUT, channel) : NULL, passive);
}

/* Links each channel to the card's channel of that number, and to nothing while the card is
 * unplugged. A session manager would remix the channels, and move them to another card. */
static void link_card(wfx_pw_linker *self, wfx_direction direction, const wfx_pw_node *from,
                      const wfx_pw_node *to)
{
    for (uint32_t channel = 0; channel < self->options->channels[direction]; channel++)
        join(self, &self->links[direction][channel], from, to, channel, self->options->sink);
}

/* NULL if the card is unplugged, or would feed the sink. */
static wfx_pw_node *output_named(const wfx_pw_linker *self, const char *name,
                                 const wfx_pw_node *sink)
{
    wfx_pw_node *card = wfx_pw_card_named(self->server, name, WFX_PLAYBACK);
    return card && sink && wfx_pw_feeds(card, sink) ? NULL : card;
}

/* The session manager follows the default by itself. Once that is the sink, it would take the card
 * of the highest priority, whereas the user expects the one that was playing. */
static void follow_default(wfx_pw_linker *self, const wfx_pw_node *sink, const wfx_pw_node *output)
{
    const wfx_pw_server *server = self->server;
    const char *default_name = server->default_names[WFX_PLAYBACK];
    const bool usable = output_named(self, default_name, sink) != NULL;
    if (usable)
        snprintf(self->last_default, sizeof self->last_default, "%s", default_name);
    const wfx_pw_node *last = usable ? NULL : output_named(self, self->last_default, sink);
    const char *target = last ? last->serial : "-1";
    if (!output || !server->defaults.proxy) {
        *self->target = '\0';
    } else if (strcmp(target, self->target) != 0) {
        snprintf(self->target, sizeof self->target, "%s", target);
        pw_metadata_set_property((struct pw_metadata *)server->defaults.proxy, output->id,
                                 PW_KEY_TARGET_OBJECT, "Spa:Id", target);
    }
}

void wfx_pw_linker_update(wfx_pw_linker *linker, wfx_pw_node *const nodes[WFX_DIRECTION_COUNT],
                          const wfx_pw_node *keep_alive)
{
    const wfx_driver_options *options = linker->options;
    const wfx_pw_node *sink = options->sink ? nodes[WFX_CAPTURE] : NULL;
    join(linker, &linker->monitor_link, sink, keep_alive, 0, false);
    if (options->disconnected)
        return;
    if (!options->sink)
        link_card(linker, WFX_CAPTURE,
                  wfx_pw_card_named(linker->server, options->cards[WFX_CAPTURE].alias, WFX_CAPTURE),
                  nodes[WFX_CAPTURE]);
    if (options->follows_default)
        follow_default(linker, sink, nodes[WFX_PLAYBACK]);
    else
        link_card(linker, WFX_PLAYBACK, nodes[WFX_PLAYBACK],
                  output_named(linker, options->cards[WFX_PLAYBACK].alias, sink));
}

void wfx_pw_linker_release(wfx_pw_linker *linker)
{
    destroy_link(&linker->monitor_link);
    for (wfx_direction direction = 0; direction < WFX_DIRECTION_COUNT; direction++)
        for (uint32_t channel = 0; channel < SPA_AUDIO_MAX_CHANNELS; channel++)
            destroy_link(&linker->links[direction][channel]);
}

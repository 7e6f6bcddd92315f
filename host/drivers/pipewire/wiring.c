#include "host/drivers/pipewire/wiring.h"

#include <pipewire/extensions/metadata.h>
#include <string.h>

static void unlink_wire(wfx_pw_wire *wire)
{
    if (wire->link)
        wfx_pw.proxy_destroy(wire->link);
    *wire = (wfx_pw_wire){0};
}

void wfx_pw_wire_set(const wfx_pw_server *server, wfx_pw_wire *wire, const wfx_pw_port *from,
                     const wfx_pw_port *to, bool passive)
{
    if (!from || !to || wire->from != from->id || wire->to != to->id)
        unlink_wire(wire);
    if (!from || !to || wire->link)
        return;
    char output[16], input[16];
    snprintf(output, sizeof output, "%u", from->id);
    snprintf(input, sizeof input, "%u", to->id);
    const struct spa_dict_item items[] = {{PW_KEY_LINK_OUTPUT_PORT, output},
                                          {PW_KEY_LINK_INPUT_PORT, input},
                                          {PW_KEY_LINK_PASSIVE, passive ? "true" : "false"}};
    *wire =
        (wfx_pw_wire){pw_core_create_object(server->core, "link-factory", PW_TYPE_INTERFACE_Link,
                                            PW_VERSION_LINK, &SPA_DICT_INIT_ARRAY(items), 0),
                      from->id, to->id};
}

static void join(const wfx_pw_wiring *self, wfx_pw_wire *wire, const wfx_pw_node *from,
                 const wfx_pw_node *to, uint32_t channel, bool passive)
{
    wfx_pw_wire_set(self->server, wire,
                    from ? wfx_pw_port_of(from, SPA_DIRECTION_OUTPUT, channel) : NULL,
                    to ? wfx_pw_port_of(to, SPA_DIRECTION_INPUT, channel) : NULL, passive);
}

/* Channel to channel, and to nothing while the card is away. A session manager would remix the
 * channels, and move them to another card. */
static void wire_card(wfx_pw_wiring *self, wfx_direction direction, const wfx_pw_node *from,
                      const wfx_pw_node *to)
{
    for (uint32_t channel = 0; channel < self->options->channels[direction]; channel++)
        join(self, &self->wires[direction][channel], from, to, channel, self->options->sink);
}

/* NULL if it is away, or would feed the sink. */
static wfx_pw_node *output_named(const wfx_pw_wiring *self, const char *name,
                                 const wfx_pw_node *sink)
{
    wfx_pw_node *card = wfx_pw_card_named(self->server, name, WFX_PLAYBACK);
    return card && sink && wfx_pw_feeds(card, sink) ? NULL : card;
}

/* The session manager follows the default by itself. Once that is the sink, it would take the card
 * of the highest priority, where the listener expects the one that was playing. */
static void follow_default(wfx_pw_wiring *self, const wfx_pw_node *sink, const wfx_pw_node *output)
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

void wfx_pw_wiring_update(wfx_pw_wiring *wiring, wfx_pw_node *const nodes[WFX_DIRECTION_COUNT],
                          const wfx_pw_node *keep_alive)
{
    const wfx_driver_options *options = wiring->options;
    const wfx_pw_node *sink = options->sink ? nodes[WFX_CAPTURE] : NULL;
    join(wiring, &wiring->monitor_wire, sink, keep_alive, 0, false);
    if (options->disconnected)
        return;
    if (!options->sink)
        wire_card(wiring, WFX_CAPTURE,
                  wfx_pw_card_named(wiring->server, options->cards[WFX_CAPTURE].alias, WFX_CAPTURE),
                  nodes[WFX_CAPTURE]);
    if (options->follows_default)
        follow_default(wiring, sink, nodes[WFX_PLAYBACK]);
    else
        wire_card(wiring, WFX_PLAYBACK, nodes[WFX_PLAYBACK],
                  output_named(wiring, options->cards[WFX_PLAYBACK].alias, sink));
}

void wfx_pw_wiring_release(wfx_pw_wiring *wiring)
{
    unlink_wire(&wiring->monitor_wire);
    for (wfx_direction direction = 0; direction < WFX_DIRECTION_COUNT; direction++)
        for (uint32_t channel = 0; channel < SPA_AUDIO_MAX_CHANNELS; channel++)
            unlink_wire(&wiring->wires[direction][channel]);
}

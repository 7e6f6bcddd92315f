/* PipeWire as a driver. Its sinks and sources are the cards; a sink's monitor is not a card. */
#include <stdlib.h>
#include <string.h>

#include "host/drivers/pipewire/streams.h"

typedef struct listed_card {
    wfx_card card;
    char name[WFX_PW_NAME_BYTES], alias[WFX_PW_NAME_BYTES];
} listed_card;

static struct {
    wfx_pw_server server;
    const char *name;
    listed_card *cards; /* as they were at the start */
    int card_count;
    int users; /* PortAudio's driver also asks for the cards */
} client;

static void list_card(const wfx_pw_node *node)
{
    const wfx_pw_server *server = &client.server;
    listed_card *listed = &client.cards[client.card_count];
    memcpy(listed->name, node->description, sizeof listed->name);
    memcpy(listed->alias, node->name, sizeof listed->alias);
    wfx_card *card = &listed->card;
    *card =
        (wfx_card){.driver = &wfx_pipewire_driver,
                   .id = client.card_count++,
                   .name = listed->name,
                   .alias = listed->alias,
                   .system = "PipeWire",
                   .rate_hz = server->forced_rate_hz ? server->forced_rate_hz : server->rate_hz};
    for (wfx_direction direction = 0; direction < WFX_DIRECTION_COUNT; direction++) {
        uint32_t *count = &card->channels[direction];
        for (const wfx_pw_port *port;
             node->is_card[direction] &&
             (port = wfx_pw_port_of(node, wfx_pw_card_side(direction), *count)) &&
             !(port->is_monitor && node->is_card[WFX_PLAYBACK]);
             ++*count)
            if (direction == WFX_PLAYBACK && *count < WFX_MAX_LAYOUT_CHANNELS)
                card->speakers.speakers[*count] = (uint8_t)port->speaker;
        card->is_default[direction] =
            *count && !strcmp(node->name, server->default_names[direction]);
    }
}

static wfx_status list_cards(wfx_error *err)
{
    size_t nodes = 0;
    const wfx_pw_node *node;
    spa_list_for_each (node, &client.server.nodes, link)
        nodes++;
    client.cards = calloc(nodes + 1, sizeof *client.cards);
    if (!client.cards)
        return wfx_out_of_memory(err);
    spa_list_for_each (node, &client.server.nodes, link)
        if (node->is_card[WFX_CAPTURE] || node->is_card[WFX_PLAYBACK])
            list_card(node);
    return WFX_OK;
}

static void end(void)
{
    if (--client.users)
        return;
    wfx_pw_disconnect(&client.server);
    free(client.cards);
    memset(&client, 0, sizeof client);
}

static wfx_status begin(const char *client_name, wfx_error *err)
{
    if (client.users++)
        return WFX_OK;
    client.name = client_name;
    wfx_status status = wfx_pw_connect(&client.server, client_name, err);
    if (status == WFX_OK) {
        wfx_pw.thread_loop_lock(client.server.loop);
        status = list_cards(err);
        wfx_pw.thread_loop_unlock(client.server.loop);
    }
    if (status != WFX_OK)
        end();
    return status;
}

static bool card_at(int index, wfx_card *out)
{
    if (index < client.card_count)
        *out = client.cards[index].card;
    return index < client.card_count;
}

static wfx_status open_stream(const wfx_driver_options *options, void **opened, wfx_error *err)
{
    return wfx_pw_streams_open(&client.server, client.name, options, opened, err);
}

const wfx_driver wfx_pipewire_driver = {
    .name = "pipewire",
    .stalled = "PipeWire does not run the stream; check that WirePlumber is running",
    .begin = begin,
    .end = end,
    .card_at = card_at,
    .open = open_stream,
    .poll = wfx_pw_streams_poll,
    .publish_latency = wfx_pw_streams_publish_latency,
    .wake_fd = wfx_pw_streams_wake_fd,
    .keep_running = wfx_pw_streams_keep_running,
    .open_midi = wfx_pw_streams_open_midi,
    .midi_sources = wfx_pw_streams_midi_sources,
    .close = wfx_pw_streams_close,
};

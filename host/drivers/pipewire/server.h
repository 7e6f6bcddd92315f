/* A connection to PipeWire, and a copy of its graph that a thread keeps up to date. Hold the lock
 * of `loop` to use either; PipeWire's events come with it held. */
#ifndef WFX_DRIVERS_PIPEWIRE_SERVER_H
#define WFX_DRIVERS_PIPEWIRE_SERVER_H

#include "host/drivers/driver.h"
#include "host/drivers/pipewire/library.h"

enum { WFX_PW_NAME_BYTES = 256 };

typedef struct wfx_pw_server wfx_pw_server;

typedef struct wfx_pw_node {
    struct spa_list link;
    wfx_pw_server *server;
    struct pw_proxy *proxy;
    struct spa_hook listener;
    uint32_t id;
    char serial[32], name[WFX_PW_NAME_BYTES], description[WFX_PW_NAME_BYTES];
    char link_group[WFX_PW_NAME_BYTES]; /* shared by the two ends of a filter; or empty */
    bool is_card[WFX_DIRECTION_COUNT];
    bool reached; /* by the latest search */
} wfx_pw_node;

typedef struct wfx_pw_port {
    struct spa_list link;
    uint32_t id, node, channel;
    enum spa_direction direction;
    bool is_monitor;
    wfx_speaker speaker;
    bool is_midi; /* or else audio */
    char name[WFX_PW_NAME_BYTES], alias[WFX_PW_NAME_BYTES];
} wfx_pw_port;

struct wfx_pw_server {
    struct pw_thread_loop *loop;
    struct pw_context *context;
    struct pw_core *core;
    struct pw_registry *registry;
    struct spa_hook core_listener, registry_listener;
    struct wfx_pw_metadata {
        struct pw_proxy *proxy; /* NULL while there is none */
        struct spa_hook listener;
        uint32_t id;
    } defaults, settings;

    struct spa_list nodes, ports, links;
    char default_names[WFX_DIRECTION_COUNT][WFX_PW_NAME_BYTES];
    uint32_t rate_hz, forced_rate_hz, quantum, forced_quantum, max_quantum;
    int answered; /* the latest round trip */
    bool lost;

    void (*changed)(void *context); /* may be NULL */
    void *changed_context;
};

/* Returns once the copy is whole. Start it zeroed, and call wfx_pw_disconnect() even after a
 * failure; hold no lock for either. Errors: WFX_ERR_DEVICE. */
wfx_status wfx_pw_connect(wfx_pw_server *server, const char *client_name, wfx_error *err);
void wfx_pw_disconnect(wfx_pw_server *server);

/* Waits until the server has answered all that was sent. Returns false if it does not. */
bool wfx_pw_round_trip(wfx_pw_server *server);

/* Each returns NULL if there is none. */
wfx_pw_node *wfx_pw_node_at(const wfx_pw_server *server, uint32_t id);
wfx_pw_node *wfx_pw_card_named(const wfx_pw_server *server, const char *name,
                               wfx_direction direction);
/* Finds an audio port. */
const wfx_pw_port *wfx_pw_port_of(const wfx_pw_node *node, enum spa_direction direction,
                                  uint32_t channel);

/* Whether any link leads to a node. */
bool wfx_pw_is_fed(const wfx_pw_server *server, uint32_t node);

/* Whether sound that enters `from` comes to `to`, by links, monitors and filters. */
bool wfx_pw_feeds(wfx_pw_node *from, const wfx_pw_node *to);

/* The direction of a card's ports. A stream that uses the card has ports of the opposite
 * direction. */
static inline enum spa_direction wfx_pw_card_side(wfx_direction direction)
{
    return direction == WFX_CAPTURE ? SPA_DIRECTION_OUTPUT : SPA_DIRECTION_INPUT;
}

#endif

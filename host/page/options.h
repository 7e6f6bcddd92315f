/* What the program tells a page: once as it opens, and of the card at each turn. */
#ifndef WFX_PAGE_OPTIONS_H
#define WFX_PAGE_OPTIONS_H

#include <jansson.h>

#include "host/card/player.h"
#include "host/control/editor.h"

/* What it points to must outlive the page. */
typedef struct wfx_page_options {
    const char *address;        /* PORT (on loopback) or HOST:PORT; port 0 is any that is free */
    const char *const *folders; /* of the library; it writes in the first */
    size_t folder_count;
    wfx_editor *editor;
    wfx_listener listener;
    json_t *(*spell)(const char *message); /* a message as the program would print it */

    const char *const *list_plugins; /* the command of wfx_plugin_list_scan(), ending in NULL */

    uint32_t inputs, outputs; /* of the chain, with no buses */
    const char *const *bus_inputs;
    size_t bus_input_count;
    const char *driver;
    double budget_seconds; /* of latency; NaN for none */
    wfx_backend gpu;       /* to compare the CPU with; WFX_BACKEND_AUTO if there is none */
    const char *gpu_name;
} wfx_page_options;

/* The card as it is now, with all that has been counted. */
typedef struct wfx_page_card {
    uint32_t rate_hz, callback_frames;
    double latency_seconds;
    wfx_player_status player;
    uint64_t late_blocks;
} wfx_page_card;

#endif

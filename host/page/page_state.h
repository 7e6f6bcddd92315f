/* A wfx_page, as the files of host/page share it. */
#ifndef WFX_PAGE_PAGE_STATE_H
#define WFX_PAGE_PAGE_STATE_H

#include "host/page/description.h"
#include "host/page/editing.h"
#include "host/page/options.h"
#include "host/page/plugin_list.h"
#include "host/page/readings.h"
#include "host/page/responses.h"
#include "host/page/server.h"
#include "host/page/subscriber.h"
#include "host/page/take.h"

typedef struct wfx_page wfx_page;
struct wfx_page {
    wfx_page_options options;
    wfx_page_card card;
    wfx_library library;
    wfx_mailboxes boxes;
    wfx_server *server;

    wfx_editing editing;
    wfx_take take;
    wfx_plugin_list plugins;

    wfx_monitor monitor;
    wfx_readings readings;
    wfx_responses *responses;
    wfx_description description;
    json_t *catalog, *status, *meters;
    double listed_seconds, metered_seconds; /* when the first and the last of those were made */
    bool has_new_files;

    wfx_subscriber subscribers[WFX_MAX_PAGES];
    uint64_t subscribed[WFX_MAX_PAGES]; /* the page that each is for, or 0 */
    size_t next_served;
};

#endif

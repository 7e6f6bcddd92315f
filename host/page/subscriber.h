/* What an open page has been told, so that it is sent only what has changed since. A slow page so
 * skips the states between, and ends in the same one as the others. */
#ifndef WFX_PAGE_SUBSCRIBER_H
#define WFX_PAGE_SUBSCRIBER_H

#include <jansson.h>

/* In the order in which they are sent. */
typedef enum wfx_topic {
    WFX_TOPIC_CATALOG,
    WFX_TOPIC_PLUGINS,
    WFX_TOPIC_CHAIN,
    WFX_TOPIC_VALUES, /* no message, but the values by key */
    WFX_TOPIC_STATUS,
    WFX_TOPIC_CURVES, /* messages by id */
    WFX_TOPIC_METERS,
    WFX_TOPIC_COUNT,
} wfx_topic;

/* Start it zeroed. */
typedef struct wfx_subscriber {
    json_t *told[WFX_TOPIC_COUNT];
} wfx_subscriber;

/* An array of the messages that bring it up to date. A topic may be NULL, and has changed only if
 * its address has. */
json_t *wfx_subscriber_update(wfx_subscriber *subscriber, json_t *const topics[WFX_TOPIC_COUNT]);

/* Leaves it ready to be used again. */
void wfx_subscriber_release(wfx_subscriber *subscriber);

#endif

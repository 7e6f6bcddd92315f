/* Which channels of a card, or of a file, a chain is wired to. */
#ifndef WFX_CARD_ROUTE_H
#define WFX_CARD_ROUTE_H

#include <stdint.h>

typedef struct wfx_route {
    uint32_t count;
    const uint32_t *channels; /* from 0, and borrowed; NULL for the first `count` */
} wfx_route;

static inline uint32_t wfx_route_at(wfx_route route, uint32_t index)
{
    return route.channels ? route.channels[index] : index;
}

/* How many channels must be open for the route to reach all of its own. */
static inline uint32_t wfx_route_span(wfx_route route)
{
    uint32_t span = 0;
    for (uint32_t i = 0; i < route.count; i++)
        if (span <= wfx_route_at(route, i))
            span = wfx_route_at(route, i) + 1;
    return span;
}

#endif

/* Which channels of a card, or of a file, a chain is connected to. */
#ifndef WFX_CARD_CHANNEL_MAP_H
#define WFX_CARD_CHANNEL_MAP_H

#include <stdint.h>

typedef struct wfx_channel_map {
    uint32_t count;
    const uint32_t *channels; /* from 0, and borrowed; NULL for the first `count` */
} wfx_channel_map;

static inline uint32_t wfx_channel_map_at(wfx_channel_map map, uint32_t index)
{
    return map.channels ? map.channels[index] : index;
}

/* How many channels must be open to include all of the map's. */
static inline uint32_t wfx_channel_map_span(wfx_channel_map map)
{
    uint32_t span = 0;
    for (uint32_t i = 0; i < map.count; i++)
        if (span <= wfx_channel_map_at(map, i))
            span = wfx_channel_map_at(map, i) + 1;
    return span;
}

#endif

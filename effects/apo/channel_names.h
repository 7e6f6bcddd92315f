/* The channels of a configuration by name and number, and the two commands that name them. */
#ifndef WFX_APO_CHANNEL_NAMES_H
#define WFX_APO_CHANNEL_NAMES_H

#include "effects/eq/scanner.h"
#include "effects/matrix/copy.h"

enum { WFX_MAX_VIRTUAL_CHANNELS = 256, WFX_MAX_COPY_TERMS = 4096, WFX_CHANNEL_NAME_BYTES = 64 };

/* Start it with the layout and `real_count`, and the rest zeroed. */
typedef struct wfx_channel_names {
    wfx_layout layout;
    uint32_t real_count, virtual_count; /* the virtual channels follow the real ones */
    char names[WFX_MAX_VIRTUAL_CHANNELS][WFX_CHANNEL_NAME_BYTES];

    /* The first speaker or number that the last line named and the sound lacks, or "". */
    char lacking[WFX_CHANNEL_NAME_BYTES];
} wfx_channel_names;

/* The channel of a speaker, or -1. Side and back speakers are substitutes for each other. */
int wfx_speaker_channel(const wfx_layout *layout, uint32_t channels, wfx_speaker speaker);

/* Takes what follows "Channel:", and sets a flag for every channel. Errors: WFX_ERR_CONTENT. */
wfx_status wfx_channel_line_scan(wfx_scanner *line, wfx_channel_names *names, bool *selected,
                                 wfx_error *err);

/* Takes what follows "Copy:", and adds the virtual channels that it makes. Each target has at least
 * one of the terms, of which there are at most WFX_MAX_COPY_TERMS. Errors: WFX_ERR_CONTENT. */
wfx_status wfx_copy_line_scan(wfx_scanner *line, wfx_channel_names *names, wfx_copy_term *terms,
                              size_t *count, wfx_error *err);

#endif

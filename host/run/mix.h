/* The node that adds two buses, channel by channel, each at a level that glides. Wet and dry, `on`,
 * `mix` and side chains are all made of it. */
#ifndef WFX_RUN_MIX_H
#define WFX_RUN_MIX_H

#include "host/run/mixer.h"

/* Its parameters, in dB or the word off: the levels of `in` (a in the rows) and of `side`. */
enum { WFX_MIX_IN_LEVEL, WFX_MIX_SIDE_LEVEL };

typedef struct wfx_mix_request {
    uint32_t inputs, side_inputs, outputs;
    double gains[2];
    bool takes_events;
} wfx_mix_request;

/* The caller fills in *rows, one for each output. NULL if memory ran out. */
wfx_node *wfx_mix_node(wfx_site site, wfx_mix_request request, mix_row **rows);

#endif

/* The design of the reverb's networks, from which all three paths start. */
#ifndef WFX_EFFECTS_REVERB_NETWORK_H
#define WFX_EFFECTS_REVERB_NETWORK_H

#include "effects/common/reverberation.h"
#include "effects/reverb/absorption.h"
#include "kernels/network_layout.h"

enum {
    WFX_REVERB_SIZE = WFX_REVERB_PARAM_COUNT,
    WFX_REVERB_LINES,
    WFX_REVERB_MODULATION,
    WFX_REVERB_EARLY,
};

enum { WFX_EARLY_LEAST_DB = -40, WFX_EARLY_OFF_DB = -60 };

/* As a share of the size. */
#define WFX_SHORTEST_LINE 0.25

/* The open effect. Each pair of channels has a network of its own. */
typedef struct wfx_reverb {
    wfx_reverb_keys keys; /* first, for split() */
    uint32_t rate_hz, inputs;
    uint32_t pairs, lines;
    channel_pair *channels; /* by pair */
    uint32_t size_frames;   /* no delay is longer, the predelay aside */
    uint64_t seed;
    double depth; /* the tangent of half the greatest angle of rotation */
    double early_db;
} wfx_reverb;

typedef struct wfx_network {
    network_timing timing;
    double reflection_gains[NETWORK_SIDES][NETWORK_REFLECTIONS]; /* of unit power */
    wfx_absorption absorptions[NETWORK_MAX_LINES];

    /* Random signs. These and late_gain also make up for the gain of mixing by bare sums. */
    double line_gains[NETWORK_MAX_LINES];
    double late_gain;
} wfx_network;

void wfx_network_design(const wfx_reverb *reverb, size_t pair, wfx_network *out);

uint32_t wfx_network_shortest_line(const network_timing *timing, uint32_t lines);

/* The decay closest to `decay` that the open network can produce. */
wfx_decay wfx_network_decay(const wfx_reverb *reverb, wfx_decay asked);

/* For wfx_absorption_within(), from a length as a share of the size. */
static inline double wfx_line_place(double length)
{
    return (length - WFX_SHORTEST_LINE) / (1 - WFX_SHORTEST_LINE);
}

static inline double wfx_early_db(const wfx_value *early)
{
    return early->word == WFX_NO_WORD ? early->number : WFX_EARLY_OFF_DB;
}

#endif

/* The design of the reverb's networks, from which all three paths start. */
#ifndef WFX_EFFECTS_REVERB_NETWORK_H
#define WFX_EFFECTS_REVERB_NETWORK_H

#include "effects/common/reverberation.h"
#include "effects/reverb/absorption.h"
#include "kernels/network_layout.h"

/* The open effect. Each pair of channels has a network of its own. */
typedef struct wfx_reverb {
    uint32_t rate_hz;
    uint32_t pairs, lines;
    channel_pair *channels; /* by pair */
    uint32_t predelay_frames;
    uint32_t size_frames; /* no delay is longer, the predelay aside */
    uint64_t seed;
    wfx_decay decay;
    wfx_width width;
    double depth;       /* as in network_table */
    double early_share; /* of the output's power */
} wfx_reverb;

typedef struct wfx_network {
    network_timing timing;
    double reflection_gains[NETWORK_SIDES][NETWORK_REFLECTIONS];
    wfx_absorption absorptions[NETWORK_MAX_LINES];

    /* Random signs. These and late_gain also make up for the gain of mixing by bare sums. */
    double line_gains[NETWORK_MAX_LINES];
    double late_gain;
} wfx_network;

void wfx_network_design(const wfx_reverb *reverb, size_t pair, wfx_network *out);

/* The same design, for the float32 kernels. */
void wfx_network_tabulate(const wfx_reverb *reverb, size_t pair, network_table *out);

uint32_t wfx_network_shortest_line(const network_timing *timing, uint32_t lines);

static inline double wfx_reverb_flops_per_frame(const wfx_reverb *reverb)
{
    return reverb->pairs * (1200.0 + 65.0 * reverb->lines);
}

extern const wfx_path wfx_reverb_reference, wfx_reverb_cpu, wfx_reverb_gpu;
wfx_largest_buffer wfx_reverb_largest_buffer;
extern const wfx_self_test wfx_reverb_self_test;

#endif

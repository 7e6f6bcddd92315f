/* One stereo feedback delay network, as the reverb's CPU and GPU kernels read it.
 * docs/internals/algorithms.md draws it. Valid in C, CUDA and OpenCL C. */
#ifndef WFX_KERNELS_NETWORK_LAYOUT_H
#define WFX_KERNELS_NETWORK_LAYOUT_H

#include "kernels/channel_pair.h"

enum {
    NETWORK_SIDES = 2,
    NETWORK_MIN_LINES = 16,
    NETWORK_MAX_LINES = 256,
    NETWORK_REFLECTIONS = 12, /* on each side */
    NETWORK_SHELVES = 2,      /* in each line */

    /* A stage delays its channels and mixes them. The first is fed by each side in turn, and the
     * last is mixed with the lines. */
    DIFFUSER_STAGES = 4,
    DIFFUSER_CHANNELS = 8,
    DIFFUSER_RINGS = (DIFFUSER_STAGES - 1) * DIFFUSER_CHANNELS,

    /* A GPU thread holds NETWORK_RUN samples: a line's frames, or a frame's lines. */
    NETWORK_RUN = 16,
    NETWORK_THREADS = 256,
    NETWORK_TILE = NETWORK_RUN * NETWORK_THREADS,
};

/* A shelf is a state-variable filter that adds small steps to its two states, so that a low corner
 * at a high rate loses nothing to rounding. With rest = input - low:
 *
 *     output = low + OUT_REST * rest + OUT_BAND * band
 *     low   += COUPLING * band + DRIVE * rest
 *     band  += COUPLING * rest - DAMPING * band */
enum { SHELF_OUT_REST, SHELF_OUT_BAND, SHELF_COUPLING, SHELF_DRIVE, SHELF_DAMPING, SHELF_TERMS };
enum { SHELF_BAND, SHELF_LOW, SHELF_STATES };

/* Only the terms of the output fade. The others step, which leaves the output continuous. */
enum { SHELF_FADED_TERMS = SHELF_OUT_BAND + 1 };

/* All that is a whole number, and so the same on every path. Delays are in frames. */
typedef struct network_timing {
    unsigned reflection_sides[NETWORK_SIDES][NETWORK_REFLECTIONS];
    unsigned reflection_delays[NETWORK_SIDES][NETWORK_REFLECTIONS];
    unsigned diffuser_delays[DIFFUSER_STAGES][DIFFUSER_CHANNELS];
    unsigned line_delays[NETWORK_MAX_LINES];

    /* Lines 2n and 2n + 1 are rotated by an oscillator whose phase, in 2^-32 turns, is
     * phases[n] + frame * phase_steps[n]. */
    unsigned phases[NETWORK_MAX_LINES / 2];
    unsigned phase_steps[NETWORK_MAX_LINES / 2];
} network_timing;

typedef struct network_table {
    network_timing timing;
    float reflection_gains[NETWORK_SIDES][NETWORK_REFLECTIONS];
    float line_gains[NETWORK_MAX_LINES];
    float shelves[NETWORK_SHELVES][SHELF_TERMS][NETWORK_MAX_LINES];

    /* [shelf][to][from]: what NETWORK_RUN silent frames add to one state, per unit of another. */
    float leaps[NETWORK_SHELVES][SHELF_STATES][SHELF_STATES][NETWORK_MAX_LINES];

    /* While the decay glides: the last period's gains and terms, less those above. */
    float line_gain_gaps[NETWORK_MAX_LINES];
    float shelf_gaps[NETWORK_SHELVES][SHELF_FADED_TERMS][NETWORK_MAX_LINES];

    float line_places[NETWORK_MAX_LINES]; /* by length, from 0 for the shortest possible to 1 */
    float late_gain;
    channel_pair channels;
} network_table;

#endif

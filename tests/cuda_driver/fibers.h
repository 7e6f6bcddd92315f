/* What a kernel's thread knows of its place, and how it meets the others. */
#ifndef WFX_TESTS_CUDA_DRIVER_FIBERS_H
#define WFX_TESTS_CUDA_DRIVER_FIBERS_H

#include "tests/cuda_driver/standin.h"

enum { WARP_LANES = 32 };

typedef struct standin_place {
    const standin_kernel *kernel;
    uint32_t index, group_size;
    uint32_t group[2], groups[2];
} standin_place;

/* The thread that is running. */
extern standin_place standin_thread;

/* Waits for the whole group, all of which must be at this line of the PTX. */
void standin_barrier(uint32_t line);

/* Waits for the whole warp, and returns every lane's value. They last until this thread's next
 * wait. `members` must name every lane. */
const uint32_t *standin_warp_gather(uint32_t value, uint32_t members);

static inline int ptx_lane(void)
{
    return (int)(standin_thread.index % WARP_LANES);
}

static inline uint32_t ptx_ballot(bool vote, uint32_t members)
{
    const uint32_t *votes = standin_warp_gather(vote, members);
    uint32_t ballot = 0;
    for (int lane = 0; lane < WARP_LANES; lane++)
        ballot |= votes[lane] << lane;
    return ballot;
}

/* With a `source` lane below 0, a thread gets its own value. */
static inline uint32_t ptx_shuffle(uint32_t value, int source, uint32_t members)
{
    const uint32_t *values = standin_warp_gather(value, members);
    return source < 0 ? value : values[source];
}

/* A shuffle's `control` cuts the warp into segments. Its second byte marks the bits of a lane that
 * number the segment, and `index` gives the others. */
static inline int ptx_segment_lane(uint32_t index, uint32_t control)
{
    const int segment_bits = (int)(control >> 8 & 31);
    return (ptx_lane() & segment_bits) | ((int)(index & 31) & ~segment_bits);
}

/* The first byte of `control` is the index of the furthest lane that may be read. */
static inline int ptx_at_most_limit(int lane, uint32_t control)
{
    return lane <= ptx_segment_lane(control, control) ? lane : -1;
}

static inline int ptx_lane_up(uint32_t distance, uint32_t control)
{
    const int lane = ptx_lane() - (int)(distance & 31);
    return lane >= ptx_segment_lane(control, control) ? lane : -1;
}

static inline int ptx_lane_down(uint32_t distance, uint32_t control)
{
    return ptx_at_most_limit(ptx_lane() + (int)(distance & 31), control);
}

static inline int ptx_lane_bfly(uint32_t mask, uint32_t control)
{
    return ptx_at_most_limit(ptx_lane() ^ (int)(mask & 31), control);
}

static inline int ptx_lane_idx(uint32_t index, uint32_t control)
{
    return ptx_at_most_limit(ptx_segment_lane(index, control), control);
}

#endif

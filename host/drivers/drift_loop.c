#include "host/drivers/drift_loop.h"

#include <math.h>

/* With a shorter memory, the wait for each update would make the loop ring. */
#define LEAST_MEMORY_INTERVALS 20
/* A crystal that warms up by 1 ppm a minute then leaves an error of 10 microseconds. */
#define MOST_MEMORY_SECONDS 60.0
/* The time constant of each pole, as a share of the memory. They cost 15 degrees of phase. */
#define SMOOTHING (1.0 / 32)
/* Enough for a card that runs at 44.1 kHz and claims 48. */
#define MOST_OFFSET 0.1

static double limit(double offset)
{
    return fmax(-MOST_OFFSET, fmin(offset, MOST_OFFSET));
}

wfx_drift_loop wfx_drift_loop_start(double interval_seconds)
{
    wfx_drift_loop loop = {.interval_seconds = interval_seconds};
    wfx_drift_loop_restart(&loop);
    return loop;
}

void wfx_drift_loop_update(wfx_drift_loop *loop, double error_seconds)
{
    const double interval = loop->interval_seconds, memory = loop->memory_seconds;
    const double share = interval / (interval + SMOOTHING * memory);
    double *smoothed = loop->smoothed_seconds;
    smoothed[0] += share * (error_seconds - smoothed[0]);
    smoothed[1] += share * (smoothed[0] - smoothed[1]);

    loop->offset = limit(loop->offset + 6 / (memory * memory) * smoothed[1] * interval);
    loop->speed = 1 + limit(loop->offset + 4 / memory * smoothed[1]);
    if (memory < MOST_MEMORY_SECONDS)
        loop->memory_seconds += interval;
}

void wfx_drift_loop_restart(wfx_drift_loop *loop)
{
    /* One stall barely shortens the memory. If a wrong offset is the cause, more stalls follow and
     * make the loop faster. */
    loop->memory_seconds =
        fmax(loop->memory_seconds / 4, LEAST_MEMORY_INTERVALS * loop->interval_seconds);
    loop->smoothed_seconds[0] = loop->smoothed_seconds[1] = 0;
    loop->speed = 1 + loop->offset;
}

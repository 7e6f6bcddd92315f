/* Keeps a sound that cannot be redone, such as a stream, from clipping. Away from the overs, every
 * sample passes unchanged, which the `limiter` effect and its true peaks could not promise. */
#ifndef WFX_IO_PEAK_LIMITER_H
#define WFX_IO_PEAK_LIMITER_H

#include <stdbool.h>

#include "kernels/cpu/pcm/pcm.h"

typedef struct wfx_peak_limiter {
    double threshold, ceiling; /* a peak above the threshold is brought to the ceiling */
    size_t channels, block_samples;
    double *samples;
    size_t given, count; /* of those: how many the last call returned, and all */
    bool started;
    double gain, lowest_gain;
    unsigned hold_blocks;
} wfx_peak_limiter;

/* For calls of up to max_frames. False if there is no memory; free() `samples` otherwise. */
bool wfx_peak_limiter_init(wfx_peak_limiter *limiter, uint32_t channels, uint32_t rate_hz,
                           size_t max_frames, double threshold, double ceiling);

/* Takes float64, and returns what is ready, which lasts until the next call. It holds back up to
 * 5 ms, but for the `last` call. */
wfx_samples wfx_peak_limiter_run(wfx_peak_limiter *limiter, wfx_samples in, bool last);

#endif

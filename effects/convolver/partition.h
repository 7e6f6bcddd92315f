/* Cutting a filter into equal partitions: what the float32 convolvers share. */
#ifndef WFX_EFFECTS_PARTITION_H
#define WFX_EFFECTS_PARTITION_H

#include "effects/convolver/convolver.h"

/* Sets the stage's block_frames, partitions and flops_per_frame for the cheapest power of two from
 * min_frames to max_frames, or for one nearer the requested block if that stays affordable.
 * An exact request is met as it is. */
void wfx_partition_plan(const wfx_filter *filter, const wfx_request *request, uint32_t min_frames,
                        uint32_t max_frames, wfx_stage *stage);

/* The work per frame of running the filter's routes over so many partitions of so many frames. */
double wfx_partition_flops(const wfx_filter *filter, uint32_t frames, size_t partitions);

/* Writes `count` taps of a response from frame `first` on, with its delay and gain, times `scale`,
 * and zeros past its end. */
void wfx_partition_taps(const wfx_response *response, size_t first, size_t count, double scale,
                        float *out);

#endif

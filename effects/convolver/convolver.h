/* The partitioned convolver, as three paths that any effect made of impulse responses can adopt.
 * Their `effect` argument is a wfx_filter, so such an effect's state begins with one. */
#ifndef WFX_EFFECTS_CONVOLVER_H
#define WFX_EFFECTS_CONVOLVER_H

#include <warpfx/plugin.h>

/* `delay_frames` of silence, then `frames` taps times `gain`. */
typedef struct wfx_response {
    const double *taps;
    size_t frames;
    size_t delay_frames;
    double gain;
} wfx_response;

typedef struct wfx_route {
    uint32_t input, output, response;
} wfx_route;

/* Each output is the sum, over its routes, of an input convolved with a response. */
typedef struct wfx_filter {
    uint32_t inputs, outputs;
    wfx_response *responses; /* routes may share one */
    uint32_t response_count;
    wfx_route *routes; /* sorted by output; every output has at least one */
    uint32_t route_count;
    size_t frames; /* of the longest response, with its delay */
} wfx_filter;

extern const wfx_path wfx_convolver_reference;
extern const wfx_path wfx_convolver_cpu;
extern const wfx_path wfx_convolver_gpu;
wfx_largest_buffer wfx_convolver_largest_buffer;
extern const wfx_self_test wfx_convolver_self_test;

/* In the time domain, for the few taps that are due before a block can be gathered. */
extern const wfx_path wfx_convolver_direct;

/* An effect's split(): short partitions first, and longer ones as the slack grows. */
wfx_status wfx_convolver_split(const void *effect, const wfx_split_request *request,
                               wfx_part **parts, size_t *count, wfx_error *err);

#endif

/* The kernels, compiled with a call to trace.c before every access to memory. */
#include "tests/gpu/trace.h"

#include <string.h>

#include "kernels/gpu/dialect.h"

/* A GPU stores a vector whole, but gcc would store a literal member by member. */
#undef F4
#undef F2
#define F2(x, y)                         \
    ({                                   \
        const float2 whole = {(x), (y)}; \
        whole;                           \
    })
#define F4(x, y, z, w)                             \
    ({                                             \
        const float4 whole = {(x), (y), (z), (w)}; \
        whole;                                     \
    })

#include "kernels/gpu/convolver.cl"
#include "kernels/gpu/modal.cl"

/* To show that the trace finds what it looks for. */
KERNEL void scatter(GLOBAL float *samples, u32 stride)
{
    SHARED float places[GROUP_THREADS * WARP_THREADS];
    places[THREAD_ID * stride] = samples[THREAD_ID * stride];
    samples[THREAD_ID * stride] = places[THREAD_ID * stride];
}

#define ENTRY(name)                   \
    {                                 \
#name, (trace_kernel *)(name) \
    }

trace_kernel *trace_find_kernel(const char *name)
{
    static const struct {
        const char *name;
        trace_kernel *kernel;
    } entries[] = {ENTRY(transform_taps),
                   ENTRY(transform_input),
                   ENTRY(multiply_tiles),
                   ENTRY(multiply_block),
                   ENTRY(transform_output),
                   ENTRY(stagger_input),
                   ENTRY(stagger_multiply),
                   ENTRY(stagger_output),
                   ENTRY(ring_few),
                   ENTRY(ring_many),
                   ENTRY(gather),
                   ENTRY(retune_modes),
                   ENTRY(transform_long_output),
                   ENTRY(scatter)};
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
        if (strcmp(entries[i].name, name) == 0)
            return entries[i].kernel;
    return NULL;
}

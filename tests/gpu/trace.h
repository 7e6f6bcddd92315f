/* Runs a few groups of a launch in the kernels' C build, and judges the addresses that each warp
 * asks for together. */
#ifndef WFX_TESTS_GPU_TRACE_H
#define WFX_TESTS_GPU_TRACE_H

#include "tests/gpu/idle_gpu.h"

typedef struct trace_result {
    /* Global memory: the 32-byte sectors that were touched, and the fewest that hold as much. */
    size_t sectors, least_sectors;
    /* Shared memory: accesses by a warp, and the extra turns that its banks needed for them. */
    size_t shared_accesses, conflicts;
} trace_result;

trace_result trace_launch(const idle_launch *launch);

/* From traced_kernels.c. NULL if there is no such kernel. */
typedef void trace_kernel(void);
trace_kernel *trace_find_kernel(const char *name);

#endif

/* A context with a few of everything, for the tests that call the stand-in directly. */
#ifndef WFX_TESTS_CUDA_DRIVER_RIG_H
#define WFX_TESTS_CUDA_DRIVER_RIG_H

#include <cuda.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/cuda_driver/standin.h"

#define OK(call) assert_int_equal(call, CUDA_SUCCESS)

/* cmocka's own comparison of floats lets a NaN pass. */
#define assert_exactly(got, want) assert_true((got) == (want))

enum { RIG_FLOATS = 64, RIG_BYTES = RIG_FLOATS * sizeof(float) };

typedef struct test_rig {
    CUmodule module; /* of probes.cl */
    CUstream up, compute, down;
    CUevent event;
    CUdeviceptr buffers[2]; /* zeroed */
    float *in, *out;        /* pinned; `in` holds ones */
} test_rig;

extern test_rig rig;

/* cmocka's set-up and tear-down. The counts start from zero. */
int rig_open(void **state);
int rig_close(void **state);

/* One group with a thread for each float. `arguments` ends in NULL. */
CUDA_KERNEL_NODE_PARAMS rig_params(const char *kernel, void **arguments);
void rig_launch(CUDA_KERNEL_NODE_PARAMS params);

/* Queue work on the stream that is meant for it. */
void rig_upload(CUdeviceptr to);
void rig_scale_and_add(CUdeviceptr data, float gain, uint32_t offset);
void rig_download(CUdeviceptr from);

/* Holds back the later work of `follower` until what `leader` has now is done. */
void rig_order(CUstream leader, CUstream follower);

/* Adds scale_and_add on the first buffer to a graph, after a node unless that is NULL. */
CUgraphNode rig_add_node(CUgraph graph, CUgraphNode after, float gain, uint32_t offset);

#endif

/* What the parts of the stand-in share. All of it runs under one lock, which CALL takes. */
#ifndef WFX_TESTS_CUDA_DRIVER_DRIVER_H
#define WFX_TESTS_CUDA_DRIVER_DRIVER_H

#include <cuda.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "tests/cuda_driver/standin.h"

/* calls.c */

size_t standin_setting(const char *name, size_t otherwise);
void *standin_calloc(size_t bytes);

/* Then no queued work ever ends. */
bool standin_is_hung(void);

CUresult standin_enter(const char *function, bool needs_context);
void standin_leave(const CUresult *result);
void standin_count_context_query(void);

/* Each entry point opens with one of these, which declare its `result`. A call that releases still
 * does so on a failed device; any other returns at once, and so do all in a forked process. */
enum { ANYWHERE, IN_CONTEXT };
#define RELEASING(where)                                            \
    __attribute__((cleanup(standin_leave))) const CUresult result = \
        standin_enter(__func__, where);                             \
    if (result == CUDA_ERROR_NOT_INITIALIZED)                       \
    return result
#define CALL(where)             \
    RELEASING(where);           \
    if (result != CUDA_SUCCESS) \
    return result

/* Handles are zeroed memory on a list, by which stale, mistaken and leaked ones are known. */
void *standin_create(const char *type, size_t bytes);
void standin_check(const char *type, const void *handle);
void standin_destroy(const char *type, void *handle);
void standin_require_no_handles(void);

/* context.c */

int standin_version(void);

/* Whether this process was forked from one that had called cuInit(). */
bool standin_is_forked(void);

void standin_require_init(const char *function);
void standin_require_context(const char *function);

/* memory.c */

/* The bytes of new memory, which make its floats NaNs. */
enum { POISON = 0xff };

size_t standin_device_bytes(void);

/* Whether the address is the start of device memory. */
bool standin_is_buffer(uint64_t address);

/* Whether it is anywhere in device or pinned memory, both of which kernels can reach. */
bool standin_is_allocated(uint64_t address);

/* A copy that kernels can reach, for the rest of the process. It counts as no allocation. */
uint64_t standin_map_variable(const void *initial, size_t bytes);

/* memset(), which leaves a large run of zeros sparse. */
void standin_fill(unsigned char *to, unsigned char value, size_t bytes);

/* The memory at an address, which must lie in one allocation. */
void *standin_span(uint64_t address, size_t bytes, bool pinned);

/* modules.c */

/* A function is a handle of its own, which ends with its module. */
struct CUfunc_st {
    const standin_kernel *kernel;
    CUfunction older;
};

/* streams.c */

enum { MAX_STREAMS = 128 };

/* A point in time, as the number of operations on each stream that come before it. */
typedef struct standin_time {
    size_t count[MAX_STREAMS];
} standin_time;

typedef struct standin_launch {
    CUfunction function;
    const standin_kernel *kernel;
    unsigned groups[2], threads;
    uint64_t values[WFX_GPU_MAX_ARGS];
} standin_launch;

typedef struct standin_work {
    standin_kind kind;
    void *to;
    const void *from;
    void *staged; /* a copy of `from`, owned by the queue */
    size_t bytes;
    unsigned char fill;
    standin_launch launch;
} standin_work;

void standin_queue(CUstream stream, standin_work work);
standin_time standin_end_of(CUstream stream);
void standin_follow(CUstream stream, const standin_time *time);
void standin_wait_until(standin_time time);

/* For calls in which the real driver waits for every stream. */
void standin_require_no_hang(void);

/* Whether work that the host has not waited for was given memory or a function in this range. */
bool standin_is_in_use(const void *start, size_t bytes);

/* launches.c */

/* Checks a launch and copies its arguments. */
standin_launch standin_prepare(const CUDA_KERNEL_NODE_PARAMS *params);
void standin_queue_launch(CUstream stream, const standin_launch *launch);

/* fibers.c */

/* Runs a whole grid, each thread as a fiber. */
void standin_run(standin_launch *launch);

/* switch.c */

/* Fibers go by their thread's number, and whoever runs them by this one. */
enum { SCHEDULER = WFX_GPU_GROUP_THREADS };

__attribute__((visibility("hidden"))) void standin_make_fiber(unsigned thread, void (*entry)(void));
__attribute__((visibility("hidden"))) void standin_switch(unsigned from, unsigned to);

#endif

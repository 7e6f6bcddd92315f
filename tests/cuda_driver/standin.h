/* A test-only libcuda.so.1. It runs the kernels' PTX, translated to C, does queued work in the
 * worst order that the streams allow, and aborts with "CUDA contract violated" at any breach of the
 * driver's rules:
 *
 *   Context    It is current on the calling thread, and is not the caller's own.
 *   Copies     They stay inside an allocation; asynchronous ones use pinned memory.
 *   Waits      On a hung device the host only polls, and frees nothing. A stream holds at most
 *              1,024 operations.
 *   Launches   The arguments match the PTX. At most 256 threads, 65,535 groups along the second
 *              axis and 32 KiB of shared memory.
 *   Kernels    The whole group reaches each barrier, and the whole warp each shuffle. Each access
 *              is aligned and in bounds.
 *   Lifetimes  Nothing destroyed is used, nothing is freed under queued work, and nothing leaks.
 *
 * It cannot see a u32 given for a float, a zero for a pointer, an access that skips 32 MiB into
 * another allocation, or a launch on a buffer that has gone back to the pool.
 *
 * The first 64 MiB of new memory hold NaNs, and the rest takes no RAM until it is written. After a
 * fork(), calls fail as NVIDIA's do. These variables change what it does:
 *
 *   WFX_STANDIN_VERSION=12020      It is a driver of CUDA 12.2.
 *   WFX_STANDIN_MEMORY=BYTES       The device's memory; 4 GiB by default.
 *   WFX_STANDIN_TAKEN=BYTES        How much of it other programs hold.
 *   WFX_STANDIN_NO_MEMORY_AT=N     Allocation N, from 1, runs out of memory.
 *   WFX_STANDIN_FAIL_AT=N          Call N fails, and so do all later ones.
 *   WFX_STANDIN_FAIL_ONCE_AT=N     Only call N fails.
 *   WFX_STANDIN_HANG_AT=N          From call N on, no queued work ends.
 *   WFX_STANDIN_MISCOMPILE=KERNEL  That kernel leaves out its first group.
 *   WFX_STANDIN_INTEGRATED=1       It is an integrated GPU.
 *   WFX_STANDIN_IDLE=1             It runs no copy and no kernel, so that the host can be timed.
 *                                  The self-tests must be in the cache.
 *   WFX_STANDIN_LOG=FILE           At exit, it appends the counts of standin_tally to FILE.
 */
#ifndef WFX_TESTS_CUDA_DRIVER_STANDIN_H
#define WFX_TESTS_CUDA_DRIVER_STANDIN_H

#include <stdbool.h>

#include <warpfx/gpu.h>

typedef enum standin_kind { UPLOAD, KERNEL_RUN, DOWNLOAD, FILL, KIND_COUNT } standin_kind;

/* What the process has asked for so far. A test that links the stand-in may read and zero it. */
typedef struct standin_tally {
    size_t calls;              /* that can fail */
    size_t context_queries;    /* cuCtxGetCurrent(), which cannot */
    size_t allocations, frees; /* of device or pinned memory */
    size_t uploads, downloads; /* from and to pinned memory */
    size_t launches;           /* outside graphs */
    size_t fatbin_loads, ptx_loads;
    size_t instantiations, node_updates, graph_launches;

    /* Calls that wait for the whole device, or may: cuCtxSynchronize(), freeing memory, unloading a
     * module, and any use of the legacy stream, which the synchronous copies make. */
    size_t device_syncs;
    size_t stream_waits, event_waits; /* each counts once, however often it polls */

    /* [a][b]: how much work of kind a was queued while another stream had work of kind b that
     * neither an event nor a wait by the host had put before it. */
    size_t overlaps[KIND_COUNT][KIND_COUNT];
} standin_tally;

extern standin_tally standin_counts;

/* A copy of the counts, and the device and pinned memory that is allocated now. [any thread] */
standin_tally standin_read_counts(void);
size_t standin_held_bytes(void);

/* ptx_to_c writes these three. */

typedef struct standin_kernel {
    const char *name, *file;
    void (*run)(const uint64_t *arguments);
    const char *types;            /* a letter for each parameter: p a pointer, u a u32, f a float */
    const uint32_t *shared_bytes; /* of each array */
    size_t shared_count;
} standin_kernel;

typedef struct standin_variable {
    const void *initial;
    size_t bytes;
    uint64_t address; /* once its program has been loaded */
} standin_variable;

typedef struct standin_program {
    const char *image, *image_end;        /* the fatbin or PTX that loads it */
    int ptx_version[2];                   /* major and minor */
    const standin_kernel *const *kernels; /* both lists end in NULL */
    standin_variable *const *variables;
    struct standin_program *next;
} standin_program;

/* The stand-in keeps the pointer. [before any thread loads a module] */
void standin_add_program(standin_program *program);

_Noreturn WFX_PRINTF(1, 2) void standin_violation(const char *format, ...);

#define require(condition, ...) ((condition) ? (void)0 : standin_violation(__VA_ARGS__))

/* Stands for a context of the calling program's. It may be current, but nothing may run in it. */
#define STANDIN_FOREIGN_CONTEXT ((CUcontext)&standin_counts)

#endif

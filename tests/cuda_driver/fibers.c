/* Runs a translated kernel, each thread as a fiber that yields at barriers and shuffles. */
#include "tests/cuda_driver/fibers.h"

#include <fenv.h>

#include "tests/cuda_driver/access.h"
#include "tests/cuda_driver/driver.h"

typedef struct fiber {
    enum { READY, AT_BARRIER, AT_SHUFFLE, DONE } state;
    uint32_t line;  /* of the barrier */
    uint32_t value; /* for the shuffle */
} fiber;

standin_place standin_thread;

static fiber fibers[WFX_GPU_GROUP_THREADS];
static const uint64_t *arguments;
static uint32_t warp_values[WARP_LANES];

static void yield(fiber reason)
{
    fibers[standin_thread.index] = reason;
    standin_switch(standin_thread.index, SCHEDULER);
}

static void run_thread(void)
{
    for (;;) {
        standin_thread.kernel->run(arguments);
        yield((fiber){.state = DONE});
    }
}

void standin_barrier(uint32_t line)
{
    yield((fiber){AT_BARRIER, .line = line});
}

const uint32_t *standin_warp_gather(uint32_t value, uint32_t members)
{
    require(members == UINT32_MAX, "%s: part of a warp shuffles", standin_thread.kernel->name);
    yield((fiber){AT_SHUFFLE, .value = value});
    return warp_values;
}

/* A warp runs on through its shuffles while the others stand still, as it may on a GPU. */
static void run_warp(uint32_t first, uint32_t lanes, uint32_t flip)
{
    const fiber *warp = &fibers[first];
    for (;;) {
        uint32_t shuffling = 0;
        for (uint32_t i = 0; i < lanes; i++) {
            const uint32_t lane = flip ? lanes - 1 - i : i;
            standin_thread.index = first + lane;
            standin_switch(SCHEDULER, first + lane);
            shuffling += warp[lane].state == AT_SHUFFLE;
        }
        if (shuffling == 0)
            return;
        require(shuffling == WARP_LANES, "%s: part of a warp shuffles",
                standin_thread.kernel->name);
        for (uint32_t lane = 0; lane < lanes; lane++)
            warp_values[lane] = warp[lane].value;
    }
}

/* The order of threads reverses at each barrier, so a missing one shows whichever way data flows.
 */
static void run_group(uint32_t threads, uint32_t flip)
{
    const standin_kernel *kernel = standin_thread.kernel;
    const uint32_t warps = (threads + WARP_LANES - 1) / WARP_LANES;
    for (size_t array = 0; array < kernel->shared_count; array++)
        memset(standin_shared + array * SHARED_SPACING, POISON, kernel->shared_bytes[array]);
    do {
        flip ^= 1;
        for (uint32_t w = 0; w < warps; w++) {
            const uint32_t first = (flip ? warps - 1 - w : w) * WARP_LANES;
            run_warp(first, threads - first < WARP_LANES ? threads - first : WARP_LANES, flip);
        }
        for (const fiber *f = fibers + 1; f < fibers + threads; f++)
            require(f->state == fibers->state && f->line == fibers->line, "%s: divergent barrier",
                    kernel->name);
    } while (fibers->state != DONE);
}

/* Such a kernel leaves out the work of its first group. */
static bool is_miscompiled(const standin_kernel *kernel)
{
    const char *name = getenv("WFX_STANDIN_MISCOMPILE");
    return name && strcmp(name, kernel->name) == 0;
}

void standin_run(standin_launch *launch)
{
    const unsigned *groups = launch->groups;
    const uint32_t threads = launch->threads;
    static uint32_t made;
    while (made < threads)
        standin_make_fiber(made++, run_thread);
    arguments = launch->values;

    /* The calling thread may flush subnormal numbers, which would not reach a GPU. */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    static uint32_t backwards;
    backwards ^= 1;
    const size_t count = (size_t)groups[0] * groups[1];
    for (size_t i = 0; i < count; i++) {
        const size_t group = backwards ? count - 1 - i : i;
        standin_thread = (standin_place){
            .kernel = launch->kernel,
            .group_size = threads,
            .group = {(uint32_t)(group % groups[0]), (uint32_t)(group / groups[0])},
            .groups = {groups[0], groups[1]},
        };
        if (group > 0 || !is_miscompiled(launch->kernel))
            run_group(threads, i % 2);
    }
    fesetenv(&callers);
}

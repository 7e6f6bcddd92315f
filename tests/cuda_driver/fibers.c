/* Runs a kernel's C build, each thread as a fiber that yields at barriers and shuffles. */
#include "kernels/gpu/dialect.h"
#include "tests/cuda_driver/driver.h"

typedef struct fiber {
    enum { READY, AT_BARRIER, AT_SHUFFLE, DONE } state;
    const char *file;
    int line;
    float offered, received;
    u32 lane_mask;
} fiber;

wfx_fiber_place wfx_fiber;
extern char __start_wfx_shared[] __attribute__((weak)), __stop_wfx_shared[] __attribute__((weak));

static fiber fibers[GROUP_THREADS];
static const standin_kernel *running;
static void *arguments[WFX_GPU_MAX_ARGS];

static void yield(fiber *self)
{
    standin_switch((u32)(self - fibers), SCHEDULER);
}

static void live(void)
{
    for (fiber *self = &fibers[wfx_fiber.thread];; yield(self)) {
        running->call(arguments);
        self->state = DONE;
    }
}

void wfx_fiber_barrier(const char *file, int line)
{
    fiber *self = &fibers[wfx_fiber.thread];
    self->state = AT_BARRIER;
    self->file = file;
    self->line = line;
    yield(self);
}

float wfx_fiber_shuffle_xor(float value, u32 lane_mask)
{
    fiber *self = &fibers[wfx_fiber.thread];
    self->state = AT_SHUFFLE;
    self->offered = value;
    self->lane_mask = lane_mask;
    yield(self);
    return self->received;
}

/* A warp runs on through its shuffles while the others stand still, as it may on a card. */
static void run_warp(u32 first, u32 lanes, u32 flip)
{
    fiber *warp = &fibers[first];
    for (;;) {
        u32 shuffling = 0;
        for (u32 i = 0; i < lanes; i++) {
            const u32 lane = flip ? lanes - 1 - i : i;
            wfx_fiber.thread = first + lane;
            standin_switch(SCHEDULER, first + lane);
            shuffling += warp[lane].state == AT_SHUFFLE;
        }
        if (shuffling == 0)
            return;
        require(shuffling == WARP_THREADS, "%s: part of a warp shuffles", running->name);
        for (u32 lane = 0; lane < lanes; lane++)
            warp[lane].received = warp[(lane ^ warp[lane].lane_mask) % WARP_THREADS].offered;
    }
}

/* The order of threads reverses at each barrier, so a missing one shows whichever way data flows.
 */
static void run_group(u32 threads, u32 flip)
{
    const u32 warps = (threads + WARP_THREADS - 1) / WARP_THREADS;
    if (__start_wfx_shared)
        memset(__start_wfx_shared, 0xff,
               (uintptr_t)__stop_wfx_shared - (uintptr_t)__start_wfx_shared);
    do {
        flip ^= 1;
        for (u32 w = 0; w < warps; w++) {
            const u32 first = (flip ? warps - 1 - w : w) * WARP_THREADS;
            run_warp(first, min(threads - first, WARP_THREADS), flip);
        }
        for (const fiber *f = fibers + 1; f < fibers + threads; f++)
            require(f->state == fibers->state &&
                        (f->state == DONE || (f->line == fibers->line && f->file == fibers->file)),
                    "%s: divergent barrier", running->name);
    } while (fibers->state != DONE);
}

void standin_run(standin_launch *launch)
{
    const unsigned *groups = launch->groups;
    const u32 threads = launch->threads;
    static u32 made;
    while (made < threads)
        standin_make_fiber(made++, live);
    running = launch->kernel;
    for (size_t i = 0; i < WFX_GPU_MAX_ARGS; i++)
        arguments[i] = &launch->values[i];
    static u32 backwards;
    backwards ^= 1;
    const size_t count = (size_t)groups[0] * groups[1];
    for (size_t i = 0; i < count; i++) {
        const size_t group = backwards ? count - 1 - i : i;
        wfx_fiber =
            (wfx_fiber_place){0, threads, (u32)(group % groups[0]), (u32)(group / groups[0])};
        run_group(threads, i % 2);
    }
}

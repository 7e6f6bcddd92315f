/* Waiting for a device, and giving up on one that hangs. The drivers' own waits have no time-out,
 * and some spin, which at real-time priority would starve the other workers. */
#include <stdlib.h>
#include <time.h>

#include "host/device/driver.h"

enum {
    GPU_TIMEOUT_MS = 5000,
    OTHER_TIMEOUT_MS = 60000, /* a CPU's driver compiles kernels in the queue, among other work */
    FIRST_NAP_NS = 10000,
    LONGEST_NAP_NS = 1000000,
    NAP_GROWTH = 16,
    MAX_DEVICES = 1024,
};

static atomic_bool hung[WFX_BACKEND_COUNT][MAX_DEVICES];

wfx_status wfx_device_hung(const wfx_device *device, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_DEVICE,
                    "%s stopped answering, and was given up; look for the driver's error in dmesg "
                    "and start again, or use option 'backend=cpu'",
                    device->info.name);
}

wfx_status wfx_device_admit(wfx_handle *handle, wfx_backend backend, unsigned index, wfx_error *err)
{
    wfx_device *device = &handle->device;
    device->hung = &hung[backend][index % MAX_DEVICES];
    if (device->info.problem[0])
        return wfx_fail(err, WFX_ERR_DEVICE, "%s", device->info.problem);
    if (*device->hung)
        return wfx_device_hung(device, err);

    handle->shared = malloc(sizeof *handle->shared);
    if (!handle->shared)
        return wfx_out_of_memory(err);
    *handle->shared = (wfx_gpu_state){
        .handles = 1,
        .timeout_ms = device->info.is_gpu ? GPU_TIMEOUT_MS : OTHER_TIMEOUT_MS,
        .kernels_lock = PTHREAD_MUTEX_INITIALIZER,
        .pool_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    device->timeout_ms = &handle->shared->timeout_ms;
    return WFX_OK;
}

static void nap(long nanoseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

/* Naps grow by a sixteenth, so that little of a wait is overslept. They are added up in place of a
 * clock, which would run on while the process is stopped. *busy_ns is how long it had slept when it
 * last found the work unfinished, or -1. */
static bool poll_after(wfx_device *device, long first_ns, wfx_poll *is_over, void *context,
                       int64_t *busy_ns)
{
    *busy_ns = -1;
    if (first_ns > 0)
        nap(first_ns);
    long nap_ns = first_ns / NAP_GROWTH > FIRST_NAP_NS ? first_ns / NAP_GROWTH : FIRST_NAP_NS;
    for (int64_t slept_ns = first_ns; !*device->hung; slept_ns += nap_ns) {
        if (is_over(context))
            return true;
        *busy_ns = slept_ns;
        if ((uint64_t)slept_ns / 1000000 >= *device->timeout_ms)
            *device->hung = true;
        if (nap_ns < LONGEST_NAP_NS)
            nap_ns += nap_ns / NAP_GROWTH;
        nap(nap_ns);
    }
    return false;
}

bool wfx_device_await(wfx_device *device, wfx_poll *is_over, void *context)
{
    return poll_after(device, 0, is_over, context, &(int64_t){0});
}

/* The first nap grows only slowly, so that one slow block does not make the next ones late. */
bool wfx_handle_await_block(wfx_handle *self, wfx_poll *is_over, void *context)
{
    const long first_ns = self->block_wait_ns, step_ns = first_ns / NAP_GROWTH + FIRST_NAP_NS;
    int64_t busy_ns;
    const bool answered = poll_after(&self->device, first_ns, is_over, context, &busy_ns);
    const long next_ns = busy_ns < 0                    ? first_ns - step_ns
                         : busy_ns < first_ns + step_ns ? (long)busy_ns
                                                        : first_ns + step_ns;
    self->block_wait_ns = next_ns < 0 ? 0 : next_ns < LONGEST_NAP_NS ? next_ns : LONGEST_NAP_NS;
    return answered;
}

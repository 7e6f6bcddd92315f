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
    *handle->shared = (wfx_shared_gpu){
        .handles = 1,
        .timeout_ms = device->info.is_gpu ? GPU_TIMEOUT_MS : OTHER_TIMEOUT_MS,
        .kernels_lock = PTHREAD_MUTEX_INITIALIZER,
        .pool_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    device->timeout_ms = &handle->shared->timeout_ms;
    return WFX_OK;
}

/* Naps grow by a sixteenth, so that little of a wait is overslept. They are added up in place of a
 * clock, which would run on while the process is stopped. */
bool wfx_device_await(wfx_device *device, wfx_poll *is_over, void *context)
{
    struct timespec nap = {.tv_nsec = FIRST_NAP_NS};
    for (uint64_t slept_ns = 0; !*device->hung; slept_ns += (uint64_t)nap.tv_nsec) {
        if (is_over(context))
            return true;
        if (slept_ns / 1000000 >= *device->timeout_ms)
            *device->hung = true;
        if (nap.tv_nsec < LONGEST_NAP_NS)
            nap.tv_nsec += nap.tv_nsec / 16;
        nanosleep(&nap, NULL);
    }
    return false;
}

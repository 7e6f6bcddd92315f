#include "host/batch/fleet.h"

#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"

void wfx_fleet_init(wfx_fleet *fleet)
{
    *fleet = (wfx_fleet){.lock = PTHREAD_MUTEX_INITIALIZER, .freed = PTHREAD_COND_INITIALIZER};
}

void wfx_fleet_adopt(wfx_fleet *fleet, wfx_backend backend, wfx_device *device)
{
    if (device)
        fleet->berths[backend][fleet->counts[backend]++].device = device;
}

/* Real GPUs come first, and any other OpenCL device would only hold them up. A second driver for
 * the same vendor offers the same GPUs again. */
static bool is_worth_opening(const wfx_fleet *fleet, wfx_backend backend, unsigned index)
{
    wfx_device_info info;
    wfx_error absence;
    if (wfx_device_describe(backend, index, &info, &absence) != WFX_OK || info.problem[0])
        return false;
    const wfx_device_info *first = &fleet->berths[backend][0].device->info;
    if (strcmp(info.driver, first->driver) == 0)
        return info.is_gpu == first->is_gpu;
    return info.is_gpu && first->is_gpu && info.vendor_id != first->vendor_id;
}

wfx_status wfx_fleet_open(wfx_fleet *fleet, wfx_backend backend, int gpu, size_t most,
                          wfx_error *err)
{
    const bool every = gpu == WFX_EVERY_GPU;
    wfx_status status = WFX_OK;
    while (status == WFX_OK && wfx_backend_is_gpu(backend)) {
        const unsigned count = fleet->counts[backend];
        if (count > 0 && (!every || count >= wfx_min(most, WFX_MAX_FLEET_DEVICES) ||
                          !is_worth_opening(fleet, backend, count)))
            break;
        wfx_device *device;
        status = wfx_device_open(backend, every ? count : (unsigned)gpu, &device, err);
        wfx_fleet_adopt(fleet, backend, device);
    }
    return status;
}

unsigned wfx_fleet_width(const wfx_fleet *fleet)
{
    unsigned width = 0;
    for (size_t backend = 0; backend < WFX_BACKEND_COUNT; backend++)
        width = (unsigned)wfx_max(width, fleet->counts[backend]);
    return width;
}

/* With no device, an empty one. */
static wfx_berth *berth_of(wfx_fleet *fleet, wfx_backend backend, unsigned worker)
{
    return &fleet->berths[backend][worker % wfx_max(fleet->counts[backend], 1)];
}

wfx_device *wfx_fleet_device(wfx_fleet *fleet, wfx_backend backend, unsigned worker)
{
    return berth_of(fleet, backend, worker)->device;
}

/* Half is left for the page cache, the driver, and whatever else runs there. */
static bool fits(uint64_t claimed_bytes, uint64_t more_bytes, uint64_t all_bytes)
{
    return claimed_bytes == 0 || claimed_bytes + more_bytes <= all_bytes / 2;
}

static bool has_room(wfx_fleet *fleet, unsigned worker, const wfx_plan *plan)
{
    for (wfx_backend backend = 0; backend < WFX_BACKEND_COUNT; backend++) {
        const wfx_berth *berth = berth_of(fleet, backend, worker);
        if (berth->device &&
            !fits(berth->claimed_bytes, plan->device_bytes, berth->device->info.memory_bytes))
            return false;
    }
    return fits(fleet->claimed_host_bytes, plan->host_bytes, wfx_memory_limit());
}

void wfx_fleet_claim(wfx_fleet *fleet, unsigned worker, const wfx_plan *plan)
{
    pthread_mutex_lock(&fleet->lock);
    while (!has_room(fleet, worker, plan))
        pthread_cond_wait(&fleet->freed, &fleet->lock);
    fleet->claimed_host_bytes += plan->host_bytes;
    for (wfx_backend backend = 0; backend < WFX_BACKEND_COUNT; backend++)
        berth_of(fleet, backend, worker)->claimed_bytes += plan->device_bytes;
    pthread_mutex_unlock(&fleet->lock);
}

void wfx_fleet_unclaim(wfx_fleet *fleet, unsigned worker, const wfx_plan *plan)
{
    pthread_mutex_lock(&fleet->lock);
    fleet->claimed_host_bytes -= plan->host_bytes;
    for (wfx_backend backend = 0; backend < WFX_BACKEND_COUNT; backend++)
        berth_of(fleet, backend, worker)->claimed_bytes -= plan->device_bytes;
    pthread_cond_broadcast(&fleet->freed);
    pthread_mutex_unlock(&fleet->lock);
}

void wfx_fleet_release(wfx_fleet *fleet)
{
    for (size_t backend = 0; backend < WFX_BACKEND_COUNT; backend++)
        for (size_t i = 0; i < fleet->counts[backend]; i++)
            wfx_device_close(fleet->berths[backend][i].device);
}

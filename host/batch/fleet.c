#include "host/batch/fleet.h"

#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/engine/self_tests.h"

void wfx_fleet_init(wfx_fleet *fleet)
{
    *fleet = (wfx_fleet){.lock = PTHREAD_MUTEX_INITIALIZER, .freed = PTHREAD_COND_INITIALIZER};
}

void wfx_fleet_adopt(wfx_fleet *fleet, wfx_backend backend, wfx_device *device)
{
    if (device)
        fleet->berths[backend][fleet->counts[backend]++].device = device;
}

/* Beside a real GPU, any other OpenCL device would only hold it up. A second driver for the same
 * vendor offers the same GPUs again. */
static bool is_worth_opening(const wfx_fleet *fleet, wfx_backend backend,
                             const wfx_device_info *info)
{
    for (size_t i = 0; i < fleet->counts[backend]; i++) {
        const wfx_device_info *open = &fleet->berths[backend][i].device->info;
        const bool is_other_vendors_gpu = info->is_gpu && info->vendor_id != open->vendor_id;
        if (info->is_gpu != open->is_gpu ||
            (strcmp(info->driver, open->driver) != 0 && !is_other_vendors_gpu))
            return false;
    }
    return !info->problem[0];
}

static wfx_status add_device(wfx_fleet *fleet, wfx_backend backend, unsigned index,
                             const wfx_rack *auto_rack, wfx_error *err)
{
    wfx_device *device;
    wfx_status status = wfx_device_open(backend, index, &device, err);
    if (status == WFX_OK && auto_rack)
        status = wfx_run_self_tests(auto_rack, backend, device, err);
    if (status == WFX_OK)
        wfx_fleet_adopt(fleet, backend, device);
    else
        wfx_device_close(device);
    return auto_rack ? WFX_OK : status;
}

wfx_status wfx_fleet_open(wfx_fleet *fleet, wfx_backend backend, int gpu, size_t most,
                          const wfx_rack *auto_rack, wfx_error *err)
{
    if (!wfx_backend_is_gpu(backend))
        return WFX_OK;
    const bool every = gpu == WFX_EVERY_GPU;
    wfx_status status = WFX_OK;
    if (fleet->counts[backend] == 0)
        status = add_device(fleet, backend, every ? 0 : (unsigned)gpu, NULL, err);

    wfx_device_info info;
    wfx_error absence;
    for (unsigned index = 1; every && status == WFX_OK &&
                             fleet->counts[backend] < wfx_min(most, WFX_MAX_FLEET_DEVICES) &&
                             wfx_device_describe(backend, index, &info, &absence) == WFX_OK;
         index++)
        if (is_worth_opening(fleet, backend, &info))
            status = add_device(fleet, backend, index, auto_rack, err);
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

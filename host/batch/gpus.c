#include "host/batch/gpus.h"

#include <string.h>

#include "host/base/memory.h"

/* Beside a real GPU, any other OpenCL device would only slow the batch down. A second driver for
 * the same vendor offers the same GPUs again. */
bool wfx_batch_gpus_should_add(const wfx_batch_gpus *gpus, const wfx_device_info *info)
{
    for (size_t i = 0; i < gpus->count; i++) {
        const wfx_device_info *open = &gpus->all[i].info;
        const bool is_other_vendors_gpu = info->is_gpu && info->vendor_id != open->vendor_id;
        if (info->is_gpu != open->is_gpu ||
            (strcmp(info->driver, open->driver) != 0 && !is_other_vendors_gpu))
            return false;
    }
    return !info->problem[0];
}

wfx_status wfx_batch_gpus_open(wfx_batch_gpus *gpus, wfx_context *context, wfx_backend backend,
                               unsigned index, wfx_error *err)
{
    wfx_gpu_handle gpu;
    const wfx_status status = wfx_context_open_gpu(context, backend, index, NULL, &gpu, err);
    if (status == WFX_OK && gpus)
        gpus->all[gpus->count++] = (wfx_batch_gpu){index, .info = gpu.device->info};
    wfx_device_close(gpu.device);
    return status;
}

/* Half is left for the page cache, the driver, and whatever else runs there. */
static bool fits(uint64_t claimed_bytes, uint64_t more_bytes, uint64_t all_bytes)
{
    return claimed_bytes == 0 || claimed_bytes + more_bytes <= all_bytes / 2;
}

static uint64_t host_bytes(const wfx_batch_gpu *gpu, const wfx_plan *plan)
{
    return plan->host_bytes + (gpu->info.is_integrated ? plan->device_bytes : 0);
}

bool wfx_batch_gpus_have_room(wfx_batch_gpus *gpus, unsigned worker, const wfx_plan *plan)
{
    const wfx_batch_gpu *gpu = wfx_batch_gpu_of(gpus, worker);
    return fits(gpu->claimed_bytes, plan->device_bytes, gpu->info.free_bytes) &&
           fits(gpus->claimed_host_bytes, host_bytes(gpu, plan), wfx_memory_limit());
}

void wfx_batch_gpus_claim(wfx_batch_gpus *gpus, unsigned worker, const wfx_plan *plan)
{
    wfx_batch_gpu *gpu = wfx_batch_gpu_of(gpus, worker);
    pthread_mutex_lock(&gpus->lock);
    while (!wfx_batch_gpus_have_room(gpus, worker, plan))
        pthread_cond_wait(&gpus->freed, &gpus->lock);
    gpus->claimed_host_bytes += host_bytes(gpu, plan);
    gpu->claimed_bytes += plan->device_bytes;
    pthread_mutex_unlock(&gpus->lock);
}

void wfx_batch_gpus_unclaim(wfx_batch_gpus *gpus, unsigned worker, const wfx_plan *plan)
{
    wfx_batch_gpu *gpu = wfx_batch_gpu_of(gpus, worker);
    pthread_mutex_lock(&gpus->lock);
    gpus->claimed_host_bytes -= host_bytes(gpu, plan);
    gpu->claimed_bytes -= plan->device_bytes;
    pthread_cond_broadcast(&gpus->freed);
    pthread_mutex_unlock(&gpus->lock);
}

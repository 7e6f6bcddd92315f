#include "host/device/driver.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_GROUPS_X = INT32_MAX, MAX_GROUPS_Y = 65535 };

void wfx_handle_join(wfx_handle *self, const wfx_handle *other)
{
    self->device.info = other->device.info;
    self->device.timeout_ms = other->device.timeout_ms;
    self->device.hung = other->device.hung;
    self->shared = other->shared;
    self->shared->handles++;
}

void wfx_handle_drain(wfx_handle *self)
{
    wfx_error unwanted;
    self->device.finish(&self->device, &unwanted);
}

void wfx_handle_free_shared(wfx_handle *self)
{
    for (wfx_gpu_kernel *kernel; (kernel = self->shared->kernels);) {
        self->shared->kernels = kernel->next;
        if (!*self->device.hung)
            self->ops->unload_kernel(&self->device, kernel);
        free(kernel);
    }
    free(self->shared);
}

/* Finds a kernel's entry, or adds one that is still to be loaded. NULL if out of memory. */
static wfx_gpu_kernel *kernel_entry(wfx_gpu_kernel **list, const wfx_gpu_program *program,
                                    const char *name)
{
    void *module = NULL;
    for (wfx_gpu_kernel *known = *list; known; known = known->next) {
        if (known->program != program || !known->module)
            continue;
        if (strcmp(known->name, name) == 0)
            return known;
        module = known->module;
    }

    const size_t name_bytes = strlen(name) + 1;
    wfx_gpu_kernel *kernel = malloc(sizeof *kernel + name_bytes);
    if (!kernel)
        return NULL;
    *kernel = (wfx_gpu_kernel){
        .next = *list, .program = program, .module = module, .owns_module = !module};
    memcpy(kernel->name, name, name_bytes);
    *list = kernel;
    return kernel;
}

wfx_status wfx_handle_find_kernel(wfx_gpu *gpu, const wfx_gpu_program *program, const char *name,
                                  wfx_gpu_kernel **out, wfx_error *err)
{
    wfx_handle *self = (wfx_handle *)gpu;
    pthread_mutex_lock(&self->shared->kernels_lock);
    wfx_gpu_kernel *kernel = kernel_entry(&self->shared->kernels, program, name);
    wfx_status status = kernel ? WFX_OK : wfx_out_of_memory(err);
    if (kernel && !kernel->function)
        status = self->ops->load_kernel(&self->device, kernel, err);
    pthread_mutex_unlock(&self->shared->kernels_lock);
    *out = status == WFX_OK ? kernel : NULL;
    return status;
}

wfx_status wfx_check_index(const char *api, unsigned index, unsigned count, wfx_error *err)
{
    if (count == 0)
        return wfx_fail(
            err, WFX_ERR_DEVICE,
            "no %s device was found; install your GPU's driver, or use option 'backend=cpu'", api);
    if (index >= count)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "there is no %s device %u: this machine has %u, counted from 0; see "
                        "`warpfx list backends`",
                        api, index, count);
    return WFX_OK;
}

wfx_status wfx_check_span(const wfx_gpu_buffer *buffer, size_t offset_bytes, size_t bytes,
                          wfx_error *err)
{
    if (offset_bytes > buffer->bytes || bytes > buffer->bytes - offset_bytes)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "a copy of %zu bytes at %zu overruns a GPU buffer of %zu; please report "
                        "this bug",
                        bytes, offset_bytes, buffer->bytes);
    return WFX_OK;
}

wfx_status wfx_check_launch(const wfx_gpu_launch *launch, wfx_error *err)
{
    if (launch->groups[0] < 1 || launch->groups[0] > MAX_GROUPS_X || launch->groups[1] < 1 ||
        launch->groups[1] > MAX_GROUPS_Y || launch->threads < 1 ||
        launch->threads > WFX_GPU_GROUP_THREADS || launch->arg_count > WFX_GPU_MAX_ARGS)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "kernel %s cannot run as %u by %u groups of %u threads with %zu arguments; "
                        "please report this bug",
                        launch->kernel->name, launch->groups[0], launch->groups[1], launch->threads,
                        launch->arg_count);
    return WFX_OK;
}

wfx_status wfx_device_full(const wfx_device *device, const wfx_gpu_block *block, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_MEMORY,
                    "%s has no room for a block of %.1f MiB of %s memory; close other programs "
                    "that use it, shrink the job, or use option 'backend=cpu'",
                    device->info.name, (double)block->bytes / (1 << 20),
                    block->pinned ? "pinned" : "device");
}

wfx_status wfx_no_such_kernel(const wfx_gpu_kernel *kernel, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_DEVICE, "GPU program %s has no kernel %s; please report this bug",
                    kernel->program->name, kernel->name);
}

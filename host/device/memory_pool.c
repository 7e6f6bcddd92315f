#include "host/device/memory_pool.h"

#include <stdlib.h>

#include <warpfx/counts.h>

enum { ALIGNMENT = 256, KEPT_BATCHES = 8 };

/* With the pool's lock. A device that is no GPU has nothing to stall, and Oclgrind can check bounds
 * only in a block of the exact size. */
static bool is_pooling(const wfx_handle *self)
{
    return (self->shared->live_stages > 0 || self->shared->batches > 0) && self->device.info.is_gpu;
}

/* Four sizes to an octave. With so few, the pool stops growing whatever is asked of it. */
static size_t size_class(const wfx_handle *self, size_t bytes)
{
    size_t step = ALIGNMENT;
    while (step <= bytes / 8)
        step *= 2;
    return wfx_max(bytes, wfx_min(wfx_round_up(bytes, step), self->device.info.max_buffer_bytes));
}

static void destroy(wfx_handle *self, wfx_gpu_block *block)
{
    self->ops->destroy_block(&self->device, block);
    free(block);
}

/* With the pool's lock, so that no stage starts to play meanwhile. */
static bool destroy_idle(wfx_handle *self)
{
    const bool had_any = self->shared->idle;
    for (wfx_gpu_block *block; (block = self->shared->idle);) {
        self->shared->idle = block->next;
        destroy(self, block);
    }
    return had_any;
}

bool wfx_memory_pool_empty(wfx_handle *handle)
{
    pthread_mutex_lock(&handle->shared->pool_lock);
    const bool had_any = destroy_idle(handle);
    pthread_mutex_unlock(&handle->shared->pool_lock);
    return had_any;
}

void wfx_memory_pool_count_stage(wfx_handle *handle, int change)
{
    pthread_mutex_lock(&handle->shared->pool_lock);
    handle->shared->live_stages += change;
    if (!is_pooling(handle))
        destroy_idle(handle);
    pthread_mutex_unlock(&handle->shared->pool_lock);
}

void wfx_memory_pool_count_stream(wfx_handle *handle, int change)
{
    wfx_gpu_state *shared = handle->shared;
    pthread_mutex_lock(&shared->pool_lock);
    shared->batches += shared->stream_users == 0;
    shared->stream_users += change;
    for (wfx_gpu_block **link = &shared->idle, *block; (block = *link);) {
        if (shared->live_stages == 0 && block->released_at + KEPT_BATCHES < shared->batches) {
            *link = block->next;
            destroy(handle, block);
        } else {
            link = &block->next;
        }
    }
    pthread_mutex_unlock(&shared->pool_lock);
}

static void give_back(wfx_handle *self, wfx_gpu_block *block)
{
    wfx_handle_drain(self);
    pthread_mutex_lock(&self->shared->pool_lock);
    block->released_at = self->shared->batches;
    block->next = self->shared->idle;
    self->shared->idle = block;
    if (!is_pooling(self))
        destroy_idle(self);
    pthread_mutex_unlock(&self->shared->pool_lock);
}

/* The smallest that is large enough, unless most of it would be wasted. Rounds *bytes up to the
 * size that a new block should have. */
static wfx_gpu_block *take_idle(wfx_handle *self, bool pinned, size_t *bytes)
{
    const size_t rounded = size_class(self, *bytes);
    pthread_mutex_lock(&self->shared->pool_lock);
    wfx_gpu_block **best = NULL;
    for (wfx_gpu_block **link = &self->shared->idle; *link; link = &(*link)->next) {
        const size_t size = (*link)->bytes;
        if ((*link)->pinned == pinned && size >= *bytes && size / 2 <= rounded &&
            (!best || size < (*best)->bytes))
            best = link;
    }
    wfx_gpu_block *block = best ? *best : NULL;
    if (block)
        *best = block->next;
    if (is_pooling(self))
        *bytes = rounded;
    pthread_mutex_unlock(&self->shared->pool_lock);
    return block;
}

/* Gives the buffer a new block if it has none, and zeroes it. After a failure it has none. */
static wfx_status fill(wfx_handle *self, wfx_gpu_buffer *buffer, bool pinned, size_t block_bytes,
                       wfx_error *err)
{
    wfx_status status = WFX_OK;
    if (!buffer->block) {
        buffer->block = malloc(sizeof *buffer->block);
        if (!buffer->block)
            return wfx_out_of_memory(err);
        *buffer->block = (wfx_gpu_block){.bytes = block_bytes, .pinned = pinned};
        status = self->ops->create_block(&self->device, buffer->block, err);
    }
    if (status == WFX_OK && !pinned)
        status = self->ops->zero(&self->device, buffer, err);
    if (status != WFX_OK) {
        wfx_handle_drain(self);
        destroy(self, buffer->block);
        buffer->block = NULL;
    }
    return status;
}

static wfx_status acquire(wfx_handle *self, wfx_gpu_buffer *buffer, bool pinned, wfx_error *err)
{
    if (*self->device.hung)
        return wfx_device_hung(&self->device, err);
    const size_t exact = wfx_max(buffer->bytes, 1); /* no driver has empty blocks */
    size_t rounded = exact;
    buffer->block = take_idle(self, pinned, &rounded);
    wfx_status status = fill(self, buffer, pinned, rounded, err);
    if (status == WFX_ERR_MEMORY && rounded > exact)
        status = fill(self, buffer, pinned, exact, err);
    if (status == WFX_ERR_MEMORY && exact <= self->device.info.max_buffer_bytes &&
        wfx_memory_pool_empty(self))
        status = fill(self, buffer, pinned, exact, err);
    return status;
}

wfx_status wfx_memory_pool_allocate(wfx_gpu *gpu, size_t bytes, wfx_gpu_buffer **out,
                                    wfx_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return wfx_out_of_memory(err);
    **out = (wfx_gpu_buffer){.bytes = bytes};
    const wfx_status status = acquire((wfx_handle *)gpu, *out, false, err);
    if (status != WFX_OK) {
        free(*out);
        *out = NULL;
    }
    return status;
}

void wfx_memory_pool_release(wfx_gpu *gpu, wfx_gpu_buffer *buffer)
{
    if (buffer && buffer->is_borrowed)
        free(buffer->block);
    else if (buffer)
        give_back((wfx_handle *)gpu, buffer->block);
    free(buffer);
}

/* The memory lies at its block's end, so that an overrun leaves the block and can be caught. */
wfx_status wfx_memory_pool_pin(wfx_device *device, size_t bytes, wfx_pinned *out, wfx_error *err)
{
    wfx_gpu_buffer taken = {.bytes = bytes};
    const wfx_status status = acquire((wfx_handle *)device, &taken, true, err);
    wfx_gpu_block *block = taken.block;
    *out = (wfx_pinned){.handle = block};
    if (block)
        out->memory = (char *)block->memory + (block->bytes - bytes) / ALIGNMENT * ALIGNMENT;
    return status;
}

void wfx_memory_pool_unpin(wfx_device *device, wfx_pinned pinned)
{
    if (pinned.handle)
        give_back((wfx_handle *)device, pinned.handle);
}

#include "tests/gpu/idle_gpu.h"

#include <string.h>
#include <sys/mman.h>

#include "effects/convolver/partition.h"
#include "tests/realtime/mock_device.h"

/* Most of these functions have nothing to do. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

enum { HEADER_BYTES = 4096, MAX_TABLE_BYTES = 1 << 20 };

#define MEMORY_BYTES (UINT64_C(78) << 30)

wfx_device_info idle_gpu_info = {.name = "an idle GPU",
                                 .memory_bytes = MEMORY_BYTES,
                                 .free_bytes = MEMORY_BYTES,
                                 .max_buffer_bytes = MEMORY_BYTES};
idle_log idle_gpu_log;
static size_t held_bytes;

size_t idle_gpu_bytes(void)
{
    return held_bytes;
}

/* Pages that nobody writes take no memory. */
static wfx_status allocate(wfx_gpu *gpu, size_t bytes, wfx_gpu_buffer **out, wfx_error *err)
{
    size_t *header = mmap(NULL, HEADER_BYTES + bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    *out = NULL;
    if (header == MAP_FAILED)
        return wfx_out_of_memory(err);
    held_bytes += *header = bytes;
    if (bytes > idle_gpu_log.largest_buffer_bytes)
        idle_gpu_log.largest_buffer_bytes = bytes;
    *out = (wfx_gpu_buffer *)((char *)header + HEADER_BYTES);
    return WFX_OK;
}

static void release(wfx_gpu *gpu, wfx_gpu_buffer *buffer)
{
    if (!buffer)
        return;
    size_t *header = (size_t *)((char *)buffer - HEADER_BYTES);
    held_bytes -= *header;
    munmap(header, HEADER_BYTES + *header);
}

static wfx_status write_table(wfx_gpu *gpu, wfx_gpu_buffer *to, size_t offset_bytes,
                              const void *from, size_t bytes, wfx_error *err)
{
    if (bytes <= MAX_TABLE_BYTES)
        memcpy((char *)to + offset_bytes, from, bytes);
    return WFX_OK;
}

static wfx_status clear(wfx_gpu *gpu, wfx_gpu_buffer *buffer, wfx_error *err)
{
    return WFX_OK;
}

static wfx_status find_kernel(wfx_gpu *gpu, const wfx_gpu_program *program, const char *name,
                              wfx_gpu_kernel **out, wfx_error *err)
{
    *out = (wfx_gpu_kernel *)name;
    return WFX_OK;
}

static wfx_status launch(wfx_gpu *gpu, const wfx_gpu_launch *asked, wfx_error *err)
{
    idle_launch *noted = &idle_gpu_log.launches[idle_gpu_log.launch_count++ % IDLE_MAX_LAUNCHES];
    *noted = (idle_launch){(const char *)asked->kernel,
                           {asked->groups[0], asked->groups[1]},
                           .threads = asked->threads};
    for (size_t i = 0; i < asked->arg_count; i++)
        noted->args[i] = asked->args[i].type == WFX_ARG_BUFFER ? (uintptr_t)asked->args[i].buffer
                                                               : asked->args[i].u32;
    return WFX_OK;
}

static wfx_status note_copy(size_t bytes)
{
    idle_gpu_log.copies++;
    idle_gpu_log.copied_bytes += bytes;
    return WFX_OK;
}

static wfx_status upload(wfx_device *device, wfx_queue queue, wfx_gpu_buffer *to, const void *from,
                         size_t bytes, wfx_error *err)
{
    return note_copy(bytes);
}

static wfx_status download(wfx_device *device, wfx_queue queue, void *to, wfx_gpu_buffer *from,
                           size_t bytes, wfx_error *err)
{
    return note_copy(bytes);
}

wfx_status __wrap_wfx_device_open(wfx_backend backend, unsigned index, wfx_device **out,
                                  wfx_error *err);
wfx_status __wrap_wfx_device_open(wfx_backend backend, unsigned index, wfx_device **out,
                                  wfx_error *err)
{
    const wfx_status status = test_device_open(out, err);
    if (status != WFX_OK)
        return status;
    wfx_device *device = *out;
    device->gpu = (wfx_gpu){allocate, release, write_table, NULL, clear, find_kernel, launch};
    device->info = idle_gpu_info;
    static _Atomic uint64_t timeout_ms;
    device->timeout_ms = &timeout_ms;
    device->upload = upload;
    device->download = download;
    return WFX_OK;
}

/* Nothing will read the taps, and there are thousands of millions. */
__typeof__(wfx_partition_taps) __wrap_wfx_partition_taps;
void __wrap_wfx_partition_taps(const wfx_response *response, size_t first, size_t count,
                               double scale, float *out)
{
}
/* NOLINTEND(misc-unused-parameters) */

#include "host/base/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/base/cgroup.h"

enum { CACHE_LINE_BYTES = 64, HUGE_PAGE_BYTES = 2 << 20 };

void *wfx_memory_allocate(size_t bytes)
{
    /* calloc, unlike aligned_alloc and memset, leaves fresh pages untouched. */
    const size_t alignment = bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : CACHE_LINE_BYTES;
    char *block = bytes < SIZE_MAX / 2 ? calloc(1, bytes + alignment) : NULL;
    if (!block)
        return NULL;

    void **memory = (void **)(block + alignment - (uintptr_t)block % alignment);
    memory[-1] = block;
    /* Faulting in small pages would take as long as a short render. */
    if (alignment == HUGE_PAGE_BYTES)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void wfx_memory_release(void *memory)
{
    if (memory)
        free(((void **)memory)[-1]);
}

void wfx_memory_recycle(void)
{
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE_BYTES);
    mallopt(M_TRIM_THRESHOLD, 8 * HUGE_PAGE_BYTES);
}

static uint64_t granted_bytes;

static void find_limit(void)
{
    granted_bytes = wfx_min((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
                            wfx_cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
}

uint64_t wfx_memory_limit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_limit);
    uint64_t bytes = granted_bytes;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < bytes)
        bytes = limit.rlim_cur;
    return bytes;
}

wfx_bus wfx_memory_bus(wfx_domain domain, uint32_t channels, size_t frames)
{
    /* An odd number of cache lines apart, so that channels do not compete for one cache set. */
    const size_t line = CACHE_LINE_BYTES / wfx_sample_bytes(domain);
    const size_t stride = ((frames + line - 1) / line | 1) * line;
    return (wfx_bus){.domain = domain,
                     .channels = channels,
                     .stride = stride,
                     .f32 = wfx_memory_allocate(channels * stride * wfx_sample_bytes(domain))};
}

void wfx_bus_clear(wfx_bus bus, size_t frames)
{
    const size_t bytes = wfx_sample_bytes(bus.domain);
    for (size_t channel = 0; channel < bus.channels; channel++)
        memset((char *)bus.f32 + (bus.offset + channel * bus.stride) * bytes, 0, frames * bytes);
}

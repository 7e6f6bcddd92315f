/* Device and pinned memory, and the copies between them. */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/cuda_driver/access.h"
#include "tests/cuda_driver/driver.h"

/* Memory ends within one alignment of pages that fault, for the host's accesses to pinned memory.
 * Those guards also keep allocations out of each other's regions. */
enum { ALIGNMENT = 16, GUARD_BYTES = REGION_BYTES };

/* Beyond this much, memory takes no pages until it is written, so a buffer may exceed the RAM. */
enum { DENSE_BYTES = 64 << 20 };

typedef struct block {
    struct block *next;
    unsigned char *start, *mapping;
    size_t bytes, mapped_bytes;
    bool pinned;
} block;

static const char *const type_names[] = {"device memory", "pinned memory"};
static _Atomic size_t used_bytes[2]; /* by type */
static block *blocks;

size_t standin_held_bytes(void)
{
    return used_bytes[false] + used_bytes[true];
}

size_t standin_device_bytes(void)
{
    return standin_setting("WFX_STANDIN_MEMORY", (size_t)4 << 30);
}

/* WFX_STANDIN_TAKEN is what other programs hold. */
static size_t free_device_bytes(void)
{
    return standin_device_bytes() - standin_setting("WFX_STANDIN_TAKEN", 0) - used_bytes[false];
}

static block **link_to(uint64_t address, bool pinned)
{
    block **link = &blocks;
    while (*link && ((uintptr_t)(*link)->start != address || (*link)->pinned != pinned))
        link = &(*link)->next;
    return link;
}

bool standin_is_buffer(uint64_t address)
{
    return *link_to(address, false);
}

bool standin_is_allocated(uint64_t address)
{
    const standin_region *region = standin_region_of(address);
    return address - region->start < region->bytes;
}

void *standin_span(uint64_t address, size_t bytes, bool pinned)
{
    for (block *b = blocks; b; b = b->next) {
        const size_t offset = address - (uintptr_t)b->start;
        if (b->pinned == pinned && offset < b->bytes && bytes <= b->bytes - offset)
            return b->start + offset;
    }
    standin_violation("%zu bytes at %#llx are not inside %s", bytes, (unsigned long long)address,
                      type_names[pinned]);
}

static block map_guarded(size_t bytes)
{
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    const size_t open_bytes = (bytes + page_bytes - 1) / page_bytes * page_bytes;
    block b = {.bytes = bytes, .mapped_bytes = open_bytes + 2 * GUARD_BYTES};
    b.mapping =
        mmap(NULL, b.mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(b.mapping != MAP_FAILED &&
                !mprotect(b.mapping + GUARD_BYTES, open_bytes, PROT_READ | PROT_WRITE),
            "the stand-in is out of memory");
    unsigned char *open = b.mapping + GUARD_BYTES;
    memset(open, POISON, open_bytes < DENSE_BYTES ? open_bytes : DENSE_BYTES);
    memset(open + open_bytes - page_bytes, POISON, page_bytes);
    b.start = open + (open_bytes - bytes) / ALIGNMENT * ALIGNMENT;
    standin_set_regions(b.start, bytes, true);
    return b;
}

uint64_t standin_map_variable(const void *initial, size_t bytes)
{
    return (uintptr_t)memcpy(map_guarded(bytes).start, initial, bytes);
}

static void *map_block(size_t bytes, bool pinned)
{
    require(bytes > 0, "an empty allocation");
    if (++standin_counts.allocations == standin_setting("WFX_STANDIN_NO_MEMORY_AT", 0) ||
        bytes > (pinned ? standin_device_bytes() : free_device_bytes()))
        return NULL;

    block *b = standin_create(type_names[pinned], sizeof *b);
    *b = map_guarded(bytes);
    b->pinned = pinned;
    b->next = blocks;
    blocks = b;
    used_bytes[pinned] += bytes;
    return b->start;
}

static void unmap_block(uint64_t address, bool pinned)
{
    block **link = link_to(address, pinned);
    block *b = *link;
    require(b, "freeing what was not allocated");
    standin_require_no_hang();
    require(!standin_is_in_use(b->start, b->bytes), "freeing memory that queued work uses");
    for (const unsigned char *p = b->mapping + GUARD_BYTES; p < b->start; p++)
        require(*p == POISON, "a write before a buffer");
    for (const unsigned char *p = b->start + b->bytes; (uintptr_t)p % ALIGNMENT; p++)
        require(*p == POISON, "a write after a buffer");
    *link = b->next;
    used_bytes[pinned] -= b->bytes;
    standin_counts.frees++;
    standin_counts.device_syncs++;
    standin_set_regions(b->start, b->bytes, false);
    munmap(b->mapping, b->mapped_bytes);
    standin_destroy(type_names[pinned], b);
}

void standin_fill(unsigned char *to, unsigned char value, size_t bytes)
{
    if (value || bytes < DENSE_BYTES) {
        memset(to, value, bytes);
        return;
    }
    /* Pages that are given back read as zeros. */
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    const size_t head_bytes = -(uintptr_t)to % page_bytes;
    const size_t tail_bytes = (bytes - head_bytes) % page_bytes;
    memset(to, 0, head_bytes);
    memset(to + bytes - tail_bytes, 0, tail_bytes);
    require(!madvise(to + head_bytes, bytes - head_bytes - tail_bytes, MADV_DONTNEED),
            "the stand-in could not give pages back");
}

CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    CALL(IN_CONTEXT);
    *total = standin_device_bytes();
    *free = free_device_bytes();
    return result;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    CALL(IN_CONTEXT);
    *dptr = (uintptr_t)map_block(bytesize, false);
    return *dptr ? result : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    RELEASING(IN_CONTEXT);
    unmap_block(dptr, false);
    return result;
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    CALL(IN_CONTEXT);
    /* With unified addressing, these two hold whether or not they are asked for. */
    require(!(Flags & ~(unsigned)(CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP)),
            "these flags on pinned memory are not modelled");
    *pp = map_block(bytesize, true);
    return *pp ? result : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFreeHost(void *p)
{
    RELEASING(IN_CONTEXT);
    unmap_block((uintptr_t)p, true);
    return result;
}

/* A pool gives out the start of a larger block, and zeroes just that much. So kernels may reach
 * only what the last fill from a block's start has covered. */
CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    CALL(IN_CONTEXT);
    void *to = standin_span(dstDevice, N, false);
    const block *filled = *link_to(dstDevice, false);
    if (filled) {
        standin_set_regions(to, filled->bytes, false);
        standin_set_regions(to, N, true);
    }
    standin_queue(hStream, (standin_work){.kind = FILL, .to = to, .bytes = N, .fill = uc});
    return result;
}

/* Returns once the data is staged, as the real one may. */
CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount)
{
    CALL(IN_CONTEXT);
    void *to = standin_span(dstDevice, ByteCount, false);
    void *staged = memcpy(standin_calloc(ByteCount), srcHost, ByteCount);
    standin_queue(NULL, (standin_work){UPLOAD, to, staged, staged, .bytes = ByteCount});
    return result;
}

/* Waits for the legacy stream alone. */
CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount)
{
    CALL(IN_CONTEXT);
    const void *from = standin_span(srcDevice, ByteCount, false);
    standin_queue(NULL, (standin_work){DOWNLOAD, dstHost, from, .bytes = ByteCount});
    standin_wait_until(standin_end_of(NULL));
    return result;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream)
{
    CALL(IN_CONTEXT);
    void *to = standin_span(dstDevice, ByteCount, false);
    const void *from = standin_span((uintptr_t)srcHost, ByteCount, true);
    standin_queue(hStream, (standin_work){UPLOAD, to, from, .bytes = ByteCount});
    standin_counts.uploads++;
    return result;
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    CALL(IN_CONTEXT);
    void *to = standin_span((uintptr_t)dstHost, ByteCount, true);
    const void *from = standin_span(srcDevice, ByteCount, false);
    standin_queue(hStream, (standin_work){DOWNLOAD, to, from, .bytes = ByteCount});
    standin_counts.downloads++;
    return result;
}

/* The check on each of a kernel's reads and writes: aligned, and inside one allocation or array. */
#ifndef WFX_TESTS_CUDA_DRIVER_ACCESS_H
#define WFX_TESTS_CUDA_DRIVER_ACCESS_H

#include "tests/cuda_driver/standin.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* An instruction's access, as one number so that each check stays short. */
#define ACCESS(bytes, is_write, line) ((line) << 8 | (is_write) << 7 | (bytes))
#define ACCESS_BYTES(access) ((access)&0x7f)
#define ACCESS_IS_WRITE(access) ((access) >> 7 & 1)
#define ACCESS_LINE(access) ((access) >> 8)

/* No two allocations share a region of addresses, so an address finds its allocation in one step.
 */
enum { REGION_BYTES = 1 << 24, REGION_COUNT = 1 << 16 };

typedef struct standin_region {
    uint64_t start, bytes; /* of the whole allocation; zero if there is none */
} standin_region;

extern standin_region standin_regions[REGION_COUNT];

ALWAYS_INLINE standin_region *standin_region_of(uint64_t address)
{
    return &standin_regions[address / REGION_BYTES % REGION_COUNT];
}

/* A kernel's shared arrays lie far apart, so that an overrun of one cannot land in the next. */
enum { SHARED_SPACING = 4 * WFX_GPU_SHARED_BYTES, MAX_SHARED_ARRAYS = 16 };

extern char standin_shared[MAX_SHARED_ARRAYS * SHARED_SPACING];

/* A kernel's own memory. */
typedef struct ptx_memory {
    const uint32_t *shared_bytes; /* of each array */
    uint32_t shared_count;        /* at least 1 */
    char *local;
    uint32_t local_bytes;
} ptx_memory;

/* access.c */

/* Opens memory to kernels, or closes it. `start` is aligned to 16 bytes. */
void standin_set_regions(const void *start, size_t bytes, bool is_open);

_Noreturn __attribute__((cold)) void standin_bad_global(uint64_t address, uint32_t access);
_Noreturn __attribute__((cold)) void standin_bad_shared(uint64_t address, uint32_t access);
_Noreturn __attribute__((cold)) void standin_bad_local(uint64_t address, uint32_t access);

/* Rotating turns a misaligned offset into a huge index, so one comparison finds both faults. */
ALWAYS_INLINE bool ptx_is_bad(uint64_t offset, uint64_t bytes, uint32_t access)
{
    const int shift = __builtin_ctz(ACCESS_BYTES(access));
    return (offset >> shift | offset << (-shift & 63)) >= bytes >> shift;
}

ALWAYS_INLINE void *ptx_global(uint64_t address, uint32_t access)
{
    const standin_region *region = standin_region_of(address);
    if (ptx_is_bad(address - region->start, region->bytes, access))
        standin_bad_global(address, access);
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

ALWAYS_INLINE void *ptx_shared(uint32_t address, uint32_t access, const ptx_memory *memory)
{
    const uint32_t array = address / SHARED_SPACING % memory->shared_count;
    if (ptx_is_bad(address - array * SHARED_SPACING, memory->shared_bytes[array], access))
        standin_bad_shared(address, access);
    return standin_shared + address;
}

ALWAYS_INLINE void *ptx_local(uint64_t address, uint32_t access, const ptx_memory *memory)
{
    const uint64_t offset = address - (uintptr_t)memory->local;
    if (ptx_is_bad(offset, memory->local_bytes, access))
        standin_bad_local(address, access);
    return memory->local + offset;
}

/* For an instruction that names no space. */
static inline void *ptx_generic(uint64_t address, uint32_t access, const ptx_memory *memory)
{
    const uint64_t shared_address = address - (uintptr_t)standin_shared;
    if (shared_address < sizeof standin_shared)
        return ptx_shared((uint32_t)shared_address, access, memory);
    if (address - (uintptr_t)memory->local < memory->local_bytes)
        return ptx_local(address, access, memory);
    return ptx_global(address, access);
}

#endif

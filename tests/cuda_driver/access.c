/* The tables behind access.h, and the report of an access that fails its check. */
#include "tests/cuda_driver/access.h"

#include "tests/cuda_driver/driver.h"
#include "tests/cuda_driver/fibers.h"

standin_region standin_regions[REGION_COUNT];
_Alignas(16) char standin_shared[MAX_SHARED_ARRAYS * SHARED_SPACING];

void standin_set_regions(const void *start, size_t bytes, bool is_open)
{
    const uintptr_t first = (uintptr_t)start, last = first + bytes - 1;
    for (uintptr_t index = first / REGION_BYTES; index <= last / REGION_BYTES; index++) {
        standin_region *region = standin_region_of(index * REGION_BYTES);
        require(!is_open || !region->bytes, "the stand-in is out of addresses");
        *region = (standin_region){first, is_open ? bytes : 0};
    }
}

static _Noreturn void report(const char *space, uint64_t address, uint32_t access)
{
    const uint32_t bytes = ACCESS_BYTES(access);
    standin_violation("%s: %s %s %s of %u bytes at %#llx, by thread %u of group (%u, %u), at %s:%u",
                      standin_thread.kernel->name, address % bytes ? "misaligned" : "out-of-bounds",
                      space, ACCESS_IS_WRITE(access) ? "write" : "read", bytes,
                      (unsigned long long)address, standin_thread.index, standin_thread.group[0],
                      standin_thread.group[1], standin_thread.kernel->file, ACCESS_LINE(access));
}

void standin_bad_global(uint64_t address, uint32_t access)
{
    report("global", address, access);
}

void standin_bad_shared(uint64_t address, uint32_t access)
{
    report("shared", address, access);
}

void standin_bad_local(uint64_t address, uint32_t access)
{
    report("local", address, access);
}

/* The calls come from the compiler's instrumentation for ThreadSanitizer, whose library is not
 * linked. No address in these kernels depends on a sample, so threads run one after another and
 * barriers do nothing. */
#include "tests/gpu/trace.h"

#include "tests/support/signals.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "kernels/gpu/dialect.h"

enum { SECTOR_BYTES = 32, BANKS = 32, BANK_BYTES = 4 };
enum { MAX_ACCESSES = 1 << 19, MAX_SITES = 1 << 9, STACK_BYTES = 1 << 16 };

/* The lanes' n-th visits to one place in the code make one request. */
typedef struct access {
    uint32_t site, visit, lane, bytes;
    uintptr_t address;
} access;

wfx_fiber_place wfx_fiber;
extern char __start_wfx_shared[], __stop_wfx_shared[];

static access accesses[MAX_ACCESSES];
static size_t access_count;
static struct {
    const void *code;
    uint32_t visits[WARP_THREADS];
} sites[MAX_SITES];
static uintptr_t stack_top; /* 0 between launches */

void wfx_fiber_barrier(const char *file, int line)
{
    (void)file, (void)line;
}

static void note(const void *code, const void *place, size_t bytes)
{
    const uintptr_t address = (uintptr_t)place;
    if (!stack_top || stack_top - address < STACK_BYTES ||
        address - (uintptr_t)&wfx_fiber < sizeof wfx_fiber)
        return;
    uint32_t site = (uintptr_t)code % MAX_SITES;
    while (sites[site].code && sites[site].code != code)
        site = (site + 1) % MAX_SITES;
    sites[site].code = code;
    const uint32_t lane = wfx_fiber.thread % WARP_THREADS;
    assert_true(access_count < MAX_ACCESSES);
    accesses[access_count++] =
        (access){site, sites[site].visits[lane]++, lane, (uint32_t)bytes, address};
}

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier) */
#define HOOK(name, parameters, body) \
    void __tsan_##name parameters;   \
    void __tsan_##name parameters    \
    {                                \
        body;                        \
    }
#define ACCESS_HOOKS(bytes)                                                     \
    HOOK(read##bytes, (void *at), note(__builtin_return_address(0), at, bytes)) \
    HOOK(write##bytes, (void *at), note(__builtin_return_address(0), at, bytes))
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)
HOOK(read_range, (void *at, size_t bytes), note(__builtin_return_address(0), at, bytes))
HOOK(write_range, (void *at, size_t bytes), note(__builtin_return_address(0), at, bytes))
HOOK(func_entry, (void *caller), (void)caller)
HOOK(func_exit, (void), )
HOOK(init, (void), )
/* NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier) */

static int by_request_then_address(const void *left, const void *right)
{
    const access *a = left, *b = right;
    if (a->site != b->site || a->visit != b->visit)
        return (a->site != b->site ? a->site < b->site : a->visit < b->visit) ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

static void judge_global(const access *first, const access *end, trace_result *result)
{
    size_t bytes = 0;
    for (const access *own = first; own < end; own++) {
        bytes += own == first || own->address != own[-1].address ? own->bytes : 0;
        result->sectors +=
            own == first || own->address / SECTOR_BYTES != own[-1].address / SECTOR_BYTES;
    }
    result->least_sectors += wfx_divide_up(bytes, SECTOR_BYTES);
}

/* Wide accesses are served a half or a quarter of a warp at a time. Lanes may share an address. */
static void judge_shared(const access *first, const access *end, trace_result *result)
{
    const uint32_t lanes_at_once = BANKS * BANK_BYTES / first->bytes;
    for (uint32_t batch = 0; batch < WARP_THREADS / lanes_at_once; batch++) {
        size_t turns[BANKS] = {0}, most = 1;
        uintptr_t last = 0;
        for (const access *own = first; own < end; own++) {
            if (own->lane / lanes_at_once != batch || own->address == last)
                continue;
            last = own->address;
            most = wfx_max(most, ++turns[last / BANK_BYTES % BANKS]);
        }
        result->conflicts += most - 1;
    }
    result->shared_accesses++;
}

static void judge_warp(trace_result *result)
{
    qsort(accesses, access_count, sizeof *accesses, by_request_then_address);
    for (const access *first = accesses, *end = first; first < accesses + access_count;
         first = end) {
        while (end < accesses + access_count && end->site == first->site &&
               end->visit == first->visit)
            end++;
        const bool shared = first->address >= (uintptr_t)__start_wfx_shared &&
                            first->address < (uintptr_t)__stop_wfx_shared;
        (shared ? judge_shared : judge_global)(first, end, result);
    }
    access_count = 0;
    for (size_t site = 0; site < MAX_SITES; site++)
        sites[site] = (__typeof__(*sites)){0};
}

/* Linux passes a pointer and a u32 alike, and a function ignores arguments that it does not have.
 */
#define SIX(each, at) \
    each(at), each((at) + 1), each((at) + 2), each((at) + 3), each((at) + 4), each((at) + 5)
#define ALL(each) SIX(each, 0), SIX(each, 6), SIX(each, 12), SIX(each, 18)
#define TYPE(at) uintptr_t
#define VALUE(at) launch->args[at]

trace_result trace_launch(const idle_launch *launch)
{
    void (*kernel)(ALL(TYPE)) = (void (*)(ALL(TYPE)))trace_find_kernel(launch->kernel);
    if (!kernel)
        abort();
    trace_result result = {0};
    stack_top = (uintptr_t)__builtin_frame_address(0);
    /* The first and last warps of the first group in each of the first rows. */
    for (uint32_t row = 0; row < wfx_min(launch->groups[1], 3); row++) {
        for (uint32_t last = 0; last < 2; last++) {
            for (uint32_t lane = 0; lane < WARP_THREADS; lane++) {
                wfx_fiber = (wfx_fiber_place){last * (launch->threads - WARP_THREADS) + lane,
                                              launch->threads, 0, row};
                kernel(ALL(VALUE));
            }
            judge_warp(&result);
        }
    }
    stack_top = 0;
    return result;
}

/* How the worker naps while a GPU has a live block. The naps are the only clock here. */
#include <time.h>

#include "host/device/driver.h"
#include "tests/support/signals.h"

static long slept_ns;
static unsigned polls;

__typeof__(nanosleep) __wrap_nanosleep;
int __wrap_nanosleep(const struct timespec *nap, struct timespec *left)
{
    (void)left;
    slept_ns += nap->tv_nsec;
    return 0;
}

static bool is_over(void *work_ns)
{
    polls++;
    return slept_ns >= *(long *)work_ns;
}

/* Leaves the last one's naps and polls. */
static void await_blocks(wfx_handle *handle, unsigned count, long work_ns)
{
    static _Atomic uint64_t timeout_ms = 1000;
    static atomic_bool hung;
    handle->device.timeout_ms = &timeout_ms;
    handle->device.hung = &hung;
    for (unsigned i = 0; i < count; i++) {
        slept_ns = polls = 0;
        assert_true(wfx_handle_await_block(handle, is_over, &work_ns));
    }
}

static void expect_prompt(long work_ns)
{
    assert_in_range(polls, 1, 2);
    assert_in_range(slept_ns, work_ns, work_ns + work_ns / 8 + 20000);
}

static void steady_work_is_polled_twice_and_hardly_overslept(void **state)
{
    (void)state;
    static const long works_ns[] = {300000, 900000, 50000, 0, 15000};
    wfx_handle handle = {0};
    for (size_t i = 0; i < COUNT_OF(works_ns); i++) {
        await_blocks(&handle, 50, works_ns[i]);
        expect_prompt(works_ns[i]);
    }
}

static void one_stall_does_not_delay_the_next_block(void **state)
{
    (void)state;
    wfx_handle handle = {0};
    await_blocks(&handle, 50, 300000);
    await_blocks(&handle, 1, 50000000);
    await_blocks(&handle, 1, 300000);
    expect_prompt(300000);
}

static void after_an_overload_no_block_waits_for_over_a_millisecond(void **state)
{
    (void)state;
    wfx_handle handle = {0};
    await_blocks(&handle, 200, 50000000);
    await_blocks(&handle, 1, 300000);
    assert_in_range(slept_ns, 300000, 1000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_work_is_polled_twice_and_hardly_overslept),
        cmocka_unit_test(one_stall_does_not_delay_the_next_block),
        cmocka_unit_test(after_an_overload_no_block_waits_for_over_a_millisecond),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

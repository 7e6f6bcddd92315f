/* How many of a batch's processors may run at once. */
#include "host/base/memory.h"
#include "host/batch/gpus.h"
#include "tests/support/signals.h"

/* Each takes `bytes` on the GPU and as much on the host. */
static unsigned count_admitted(wfx_device_info info, uint64_t bytes)
{
    wfx_batch_gpus gpus = {.all = {{.info = info}},
                           .count = 1,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .freed = PTHREAD_COND_INITIALIZER};
    const wfx_plan plan = {.host_bytes = bytes, .device_bytes = bytes};
    unsigned count = 0;
    for (; wfx_batch_gpus_have_room(&gpus, count, &plan); count++)
        wfx_batch_gpus_claim(&gpus, count, &plan);
    for (unsigned worker = 0; worker < count; worker++)
        wfx_batch_gpus_unclaim(&gpus, worker, &plan);
    assert_int_equal(gpus.claimed_host_bytes + gpus.all[0].claimed_bytes, 0);
    return count;
}

static void jobs_take_half_of_what_other_programs_leave_of_a_gpu(void **state)
{
    (void)state;
    const uint64_t bytes = wfx_memory_limit() / 16;
    wfx_device_info info = {.memory_bytes = 16 * bytes, .free_bytes = 16 * bytes};
    assert_int_equal(count_admitted(info, bytes), 8);
    info.free_bytes = 4 * bytes;
    assert_int_equal(count_admitted(info, bytes), 2);
    info.free_bytes = bytes;
    assert_int_equal(count_admitted(info, bytes), 1);
}

static void an_integrated_gpu_takes_the_memory_of_the_host(void **state)
{
    (void)state;
    const uint64_t bytes = wfx_memory_limit() / 16;
    const wfx_device_info info = {
        .is_integrated = true, .memory_bytes = 16 * bytes, .free_bytes = 16 * bytes};
    assert_int_equal(count_admitted(info, bytes), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_take_half_of_what_other_programs_leave_of_a_gpu),
        cmocka_unit_test(an_integrated_gpu_takes_the_memory_of_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

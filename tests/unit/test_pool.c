#include "tests/support/signals.h"

#include <sched.h>
#include <stdbool.h>

#include "host/base/pool.h"

enum { THREADS = 4, MAX_TASKS = 100 };

typedef struct tally {
    atomic_int runs[MAX_TASKS];
    atomic_int busy[THREADS];
    atomic_bool thread_was_shared;
    atomic_size_t arrived;
} tally;

static void count_task(void *context, size_t index, unsigned thread)
{
    tally *self = context;
    if (self->busy[thread]++ != 0)
        self->thread_was_shared = true;
    self->runs[index]++;
    self->busy[thread]--;
}

static void count_job(void *context)
{
    ++*(int *)context;
}

static void every_task_and_job_runs_exactly_once(void **state)
{
    (void)state;
    test_random random = {1};
    for (unsigned threads = 1; threads <= THREADS; threads++) {
        wfx_error err;
        wfx_pool *pool;
        expect_ok(wfx_pool_create(threads, &pool, &err), &err);
        for (int round = 0; round < 500; round++) {
            tally counts = {0};
            int job_runs[2] = {0, 0};
            wfx_job jobs[2] = {{.run = count_job, .context = &job_runs[0]},
                               {.run = count_job, .context = &job_runs[1]}};
            const size_t tasks = test_random_between(&random, 0, MAX_TASKS);

            wfx_pool_submit(pool, &jobs[0]);
            wfx_pool_submit(pool, &jobs[1]);
            wfx_pool_loop(pool, tasks, count_task, &counts);
            wfx_pool_await(pool, &jobs[round % 2]);
            wfx_pool_await(pool, &jobs[1 - round % 2]);

            for (size_t i = 0; i < MAX_TASKS; i++)
                assert_int_equal(counts.runs[i], i < tasks);
            assert_false(counts.thread_was_shared);
            assert_true(job_runs[0] == 1 && job_runs[1] == 1);
        }
        wfx_pool_destroy(pool);
    }
}

static void meet_the_others(void *context, size_t index, unsigned thread)
{
    (void)index;
    tally *self = context;
    self->runs[thread]++;
    for (self->arrived++; self->arrived < THREADS;)
        sched_yield();
}

/* No task can end until all have begun, so this hangs unless every thread takes one. */
static void a_loop_uses_every_thread(void **state)
{
    (void)state;
    wfx_error err;
    wfx_pool *pool;
    tally counts = {0};
    expect_ok(wfx_pool_create(THREADS, &pool, &err), &err);
    wfx_pool_loop(pool, THREADS, meet_the_others, &counts);
    wfx_pool_destroy(pool);
    for (size_t thread = 0; thread < THREADS; thread++)
        assert_int_equal(counts.runs[thread], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_and_job_runs_exactly_once),
        cmocka_unit_test(a_loop_uses_every_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

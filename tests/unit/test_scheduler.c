/* A test that needs a thread to act waits until it has, so a fault shows as a hang. */
#include "tests/support/signals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "host/context/context.h"

enum { THREADS = 4, MAX_TASKS = 100, MAX_LOG = 16 };

static wfx_scheduler *scheduler;

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
}

#define await_until(condition) \
    while (!(condition))       \
    nap()

static int make_scheduler(void **state)
{
    wfx_context *context = *state = wfx_context_make();
    scheduler = context->scheduler;
    return 0;
}

static int end_scheduler(void **state)
{
    wfx_context_release(*state);
    return 0;
}

typedef struct tally {
    unsigned threads;
    atomic_int runs[MAX_TASKS], busy[THREADS];
    atomic_bool thread_was_wrong;
    atomic_size_t arrived;
} tally;

static void count_task(void *context, size_t index, unsigned thread)
{
    tally *self = context;
    if (thread >= self->threads || self->busy[thread]++ != 0)
        self->thread_was_wrong = true;
    self->runs[index]++;
    self->busy[thread]--;
}

static bool ran_once_each(const tally *counts, size_t tasks)
{
    bool right = !counts->thread_was_wrong;
    for (size_t i = 0; i < MAX_TASKS; i++)
        right = right && counts->runs[i] == (i < tasks);
    return right;
}

static atomic_int wrong_rounds;

/* Two loops run in the background of a third, and are awaited in either order. */
static void run_round(test_random *random)
{
    tally counts[3] = {0};
    wfx_loop loops[3];
    for (size_t i = 0; i < 3; i++) {
        counts[i].threads = test_random_between(random, 1, THREADS);
        loops[i] = (wfx_loop){count_task, &counts[i], test_random_between(random, 0, MAX_TASKS),
                              .threads = counts[i].threads};
    }
    const size_t first = test_random_between(random, 0, 1);
    wfx_scheduler_submit(scheduler, &loops[0]);
    wfx_scheduler_submit(scheduler, &loops[1]);
    wfx_scheduler_run(scheduler, loops[2]);
    wfx_scheduler_await(scheduler, &loops[first]);
    wfx_scheduler_await(scheduler, &loops[1 - first]);
    for (size_t i = 0; i < 3; i++)
        wrong_rounds += !ran_once_each(&counts[i], loops[i].count);
}

static void *run_rounds(void *random)
{
    for (int round = 0; round < 300; round++)
        run_round(random);
    return NULL;
}

static void every_task_runs_once_with_several_owners(void **state)
{
    (void)state;
    test_random randoms[] = {{1}, {2}, {3}};
    pthread_t owners[COUNT_OF(randoms)];
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        assert_int_equal(pthread_create(&owners[i], NULL, run_rounds, &randoms[i]), 0);
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        pthread_join(owners[i], NULL);
    assert_int_equal(wrong_rounds, 0);
    assert_int_equal(wfx_scheduler_reserve(scheduler, 0), THREADS - 1);
}

static void run_inner_round(void *context, size_t index, unsigned thread)
{
    run_round(&(test_random){index});
    count_task(context, index, thread);
}

static void a_task_may_run_loops_of_its_own(void **state)
{
    (void)state;
    tally counts = {.threads = THREADS};
    wfx_scheduler_run(scheduler,
                      (wfx_loop){run_inner_round, &counts, MAX_TASKS, .threads = THREADS});
    assert_true(ran_once_each(&counts, MAX_TASKS));
    assert_int_equal(wrong_rounds, 0);
}

static void meet_the_others(void *context, size_t index, unsigned thread)
{
    (void)index;
    tally *self = context;
    self->runs[thread]++;
    self->arrived++;
    await_until(self->arrived == THREADS);
}

/* No task can end until all have begun. */
static bool uses_every_thread(void)
{
    tally counts = {0};
    wfx_scheduler_run(scheduler, (wfx_loop){meet_the_others, &counts, THREADS, .threads = THREADS});
    return ran_once_each(&counts, THREADS);
}

static void a_loop_uses_every_thread(void **state)
{
    (void)state;
    assert_true(uses_every_thread());
}

/* Has one block to do each time that it is made due. The log gets its name as that begins, and in
 * lower case as it finishes on a GPU. */
typedef struct named_job named_job;
struct named_job {
    wfx_job job;
    double seconds;
    void (*work)(named_job *self);
    char name;
    bool on_gpu;
    atomic_bool due, held, ended;
};

static char job_log[MAX_LOG];
static atomic_size_t logged;

static void note(char letter)
{
    job_log[logged] = letter;
    logged++;
}

static void expect_log(const char *want)
{
    await_until(logged >= strlen(want));
    assert_memory_equal(job_log, want, strlen(want));
    logged = 0;
}

static double due_seconds(const wfx_job *job)
{
    const named_job *self = (const named_job *)job;
    return self->due ? self->seconds : INFINITY;
}

static bool begin(wfx_job *job)
{
    named_job *self = (named_job *)job;
    note(self->name);
    await_until(!self->held);
    if (self->work)
        self->work(self);
    self->due = false;
    self->ended = true;
    return self->on_gpu;
}

static void finish(wfx_job *job)
{
    note((char)(((named_job *)job)->name - 'A' + 'a'));
}

/* For one worker. */
static void add_jobs(named_job *jobs, size_t count)
{
    wfx_error err;
    for (size_t i = 0; i < count; i++) {
        jobs[i].job = (wfx_job){due_seconds, begin, .finish = finish};
        jobs[i].name = (char)('A' + i);
        expect_ok(wfx_scheduler_add(scheduler, &jobs[i].job, 1, 0, &err), &err);
    }
}

static void remove_jobs(named_job *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        wfx_scheduler_remove(scheduler, &jobs[i].job);
}

static void make_due(named_job *job)
{
    job->due = true;
    wfx_scheduler_wake(scheduler);
}

/* The others become due while the worker is held in the first. */
static void expect_order(named_job *jobs, size_t count, const char *want)
{
    jobs[0].held = true;
    add_jobs(jobs, count);
    make_due(&jobs[0]);
    await_until(logged);
    for (size_t i = 1; i < count; i++)
        make_due(&jobs[i]);
    jobs[0].held = false;
    expect_log(want);
    remove_jobs(jobs, count);
}

static void jobs_run_in_order_of_deadline(void **state)
{
    (void)state;
    named_job jobs[] = {
        {.seconds = 9}, {.seconds = 3}, {.seconds = -1}, {.seconds = 4}, {.seconds = 2}};
    expect_order(jobs, COUNT_OF(jobs), "ACEBD");
}

static void a_gpu_gets_its_next_block_before_the_last_is_waited_for(void **state)
{
    (void)state;
    named_job jobs[] = {
        {.on_gpu = true}, {.seconds = 1, .on_gpu = true}, {.seconds = 2, .on_gpu = true}};
    expect_order(jobs, COUNT_OF(jobs), "ABaCbc");
}

static void note_task(void *context, size_t index, unsigned thread)
{
    (void)context;
    note((char)(thread == 0 ? '0' + index : '?'));
}

static void run_three_tasks(named_job *self)
{
    wfx_scheduler_run(scheduler, (wfx_loop){note_task, self, 3, .threads = THREADS});
}

static void between_tasks_a_job_yields_only_to_one_that_is_due_sooner(void **state)
{
    (void)state;
    named_job jobs[] = {
        {.seconds = 5, .work = run_three_tasks}, {.seconds = 6}, {.seconds = 1, .on_gpu = true}};
    expect_order(jobs, COUNT_OF(jobs), "A0Cc12B");
    assert_int_equal(wfx_scheduler_reserve(scheduler, 0), 1);
}

static void linger(named_job *self)
{
    (void)self;
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
}

static void removing_a_job_in_hand_waits_for_its_block(void **state)
{
    (void)state;
    named_job jobs[] = {{.work = linger, .on_gpu = true}, {.seconds = 1}};
    add_jobs(jobs, COUNT_OF(jobs));
    make_due(&jobs[0]);
    await_until(logged);
    remove_jobs(&jobs[0], 1);
    assert_true(jobs[0].ended);
    assert_int_equal(logged, 2);

    make_due(&jobs[0]);
    make_due(&jobs[1]);
    expect_log("AaB");
    remove_jobs(&jobs[1], 1);
}

/* ThreadSanitizer lets no child of a threaded process start threads. */
static void the_child_of_a_fork_starts_workers_of_its_own(void **state)
{
    (void)state;
#ifdef __SANITIZE_THREAD__
    skip();
#endif
    named_job job = {.held = true};
    assert_true(uses_every_thread());
    add_jobs(&job, 1);
    make_due(&job);
    expect_log("A");

    const pid_t child = fork();
    if (child == 0) {
        alarm(30);
        remove_jobs(&job, 1);
        _exit(!uses_every_thread());
    }
    job.held = false;
    remove_jobs(&job, 1);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(uses_every_thread());
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_scheduler, end_scheduler)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_task_runs_once_with_several_owners),
        TEST(a_task_may_run_loops_of_its_own),
        TEST(a_loop_uses_every_thread),
        TEST(jobs_run_in_order_of_deadline),
        TEST(a_gpu_gets_its_next_block_before_the_last_is_waited_for),
        TEST(between_tasks_a_job_yields_only_to_one_that_is_due_sooner),
        TEST(removing_a_job_in_hand_waits_for_its_block),
        TEST(the_child_of_a_fork_starts_workers_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

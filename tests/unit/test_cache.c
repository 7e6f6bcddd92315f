#include "tests/support/signals.h"

#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "host/context/context.h"

static wfx_cache *cache;
static char things[32];
static atomic_size_t begun;
static atomic_bool held, fails_once;

static void nap(long microseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000 * microseconds}, NULL);
}

/* Each call makes another thing. With an argument, it waits while `held`. */
static wfx_status make(void *argument, void **out, wfx_error *err)
{
    *out = &things[begun++];
    while (argument && held)
        nap(20);
    return atomic_exchange(&fails_once, false) ? wfx_fail(err, WFX_ERR_FILE, "no such file")
                                               : WFX_OK;
}

static wfx_status make_otherwise(void *argument, void **out, wfx_error *err)
{
    (void)argument;
    return make(NULL, out, err);
}

/* NULL after a failure. */
static void *share(const char *key, wfx_maker *maker, void *argument)
{
    void *thing = things;
    wfx_error err;
    wfx_cache_share(cache, key, strlen(key), maker, argument, &thing, &err);
    return thing;
}

static int make_cache(void **state)
{
    wfx_context *context = *state = wfx_context_make();
    cache = &context->cache;
    begun = 0;
    return 0;
}

static int end_cache(void **state)
{
    const bool is_empty = !cache->items;
    wfx_context_release(*state);
    return is_empty ? 0 : -1;
}

static void a_thing_lasts_until_its_last_user_ends(void **state)
{
    (void)state;
    void *thing = share("hall", make, NULL);
    assert_ptr_equal(share("hall", make, NULL), thing);
    wfx_cache_retain(cache, thing);
    assert_false(wfx_cache_unshare(cache, NULL));
    assert_false(wfx_cache_unshare(cache, thing));
    assert_false(wfx_cache_unshare(cache, thing));
    assert_true(wfx_cache_unshare(cache, thing));
    assert_int_equal(begun, 1);
    assert_true(wfx_cache_unshare(cache, share("hall", make, NULL)));
    assert_int_equal(begun, 2);
}

static void another_key_or_maker_gives_another_thing(void **state)
{
    (void)state;
    const void *made[] = {share("hall", make, NULL), share("hal", make, NULL),
                          share("halt", make, NULL), share("hall", make_otherwise, NULL)};
    assert_int_equal(begun, COUNT_OF(made));
    for (size_t i = 0; i < COUNT_OF(made); i++)
        assert_true(wfx_cache_unshare(cache, made[i]));
}

static void *share_slowly(void *argument)
{
    (void)argument;
    return share("hall", make, things);
}

static pthread_t start_sharing(void)
{
    pthread_t thread;
    held = true;
    assert_int_equal(pthread_create(&thread, NULL, share_slowly, NULL), 0);
    while (!begun)
        nap(20);
    return thread;
}

static void *result_of(pthread_t thread)
{
    void *thing;
    pthread_join(thread, &thing);
    return thing;
}

static void only_those_who_want_the_same_thing_wait_for_it(void **state)
{
    (void)state;
    const pthread_t first = start_sharing(), second = start_sharing();
    assert_true(wfx_cache_unshare(cache, share("room", make, NULL)));
    nap(20000);
    held = false;
    void *thing = result_of(first);
    assert_ptr_equal(result_of(second), thing);
    assert_int_equal(begun, 2);
    assert_false(wfx_cache_unshare(cache, thing));
    assert_true(wfx_cache_unshare(cache, thing));
}

static void after_a_failure_the_next_tries_for_itself(void **state)
{
    (void)state;
    fails_once = true;
    const pthread_t first = start_sharing(), second = start_sharing();
    nap(20000);
    held = false;
    assert_null(result_of(first));
    assert_true(wfx_cache_unshare(cache, result_of(second)));
}

static void the_child_of_a_fork_does_not_wait_for_a_thread_that_it_lacks(void **state)
{
    (void)state;
    const pthread_t maker = start_sharing();
    void *room = share("room", make, NULL);
    const pid_t child = fork();
    if (child == 0) {
        alarm(30);
        _exit(!share("hall", make, NULL) || share("room", make, NULL) != room);
    }
    held = false;
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(wfx_cache_unshare(cache, result_of(maker)));
    assert_true(wfx_cache_unshare(cache, room));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_cache, end_cache)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_thing_lasts_until_its_last_user_ends),
        TEST(another_key_or_maker_gives_another_thing),
        TEST(only_those_who_want_the_same_thing_wait_for_it),
        TEST(after_a_failure_the_next_tries_for_itself),
        TEST(the_child_of_a_fork_does_not_wait_for_a_thread_that_it_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

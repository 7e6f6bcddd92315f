/* What libsoxr asks of OpenMP, on the calling thread. Distributions link it with libgomp, which is
 * GPL, and warpfx never lets it start a thread. So a wheel carries this in libgomp's place. */
#include <sched.h>
#include <stdatomic.h>

/* libgomp's omp_lock_t is four bytes. libsoxr unlocks on other threads than the one that locked. */
typedef atomic_int lock;

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags)
{
    (void)threads;
    (void)flags;
    body(data);
}

int omp_get_num_threads(void)
{
    return 1;
}

int omp_get_thread_num(void)
{
    return 0;
}

void omp_init_lock(lock *self)
{
    *self = 0;
}

void omp_destroy_lock(lock *self)
{
    (void)self;
}

void omp_set_lock(lock *self)
{
    while (atomic_exchange(self, 1))
        sched_yield();
}

void omp_unset_lock(lock *self)
{
    *self = 0;
}

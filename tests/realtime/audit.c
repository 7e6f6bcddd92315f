#include "tests/realtime/audit.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/signals.h"

static _Thread_local bool watched;
static test_offences offences;
static _Atomic int64_t heap_bytes;

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *memory, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);
void __libc_free(void *memory);

static void *count(void *memory, int64_t sign)
{
    if (watched)
        offences.heap_calls++;
    heap_bytes += sign * (int64_t)malloc_usable_size(memory);
    return memory;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */
void *malloc(size_t bytes)
{
    return count(__libc_malloc(bytes), 1);
}

void *calloc(size_t items, size_t bytes)
{
    return count(__libc_calloc(items, bytes), 1);
}

void *realloc(void *memory, size_t bytes)
{
    return count(__libc_realloc(count(memory, -1), bytes), 1);
}

void *aligned_alloc(size_t alignment, size_t bytes)
{
    return count(__libc_memalign(alignment, bytes), 1);
}

int posix_memalign(void **out, size_t alignment, size_t bytes)
{
    *out = aligned_alloc(alignment, bytes);
    return *out ? 0 : ENOMEM;
}

void free(void *memory)
{
    __libc_free(count(memory, -1));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot take them. */
#define WATCH_LOCK(name, type)                 \
    int name(type *lock)                       \
    {                                          \
        static void *_Atomic found;            \
        if (!found)                            \
            found = dlsym(RTLD_NEXT, #name);   \
        if (watched)                           \
            offences.locks++;                  \
        return ((int (*)(type *))found)(lock); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WATCH_LOCK(pthread_mutex_lock, pthread_mutex_t)
WATCH_LOCK(pthread_mutex_trylock, pthread_mutex_t)
WATCH_LOCK(pthread_rwlock_rdlock, pthread_rwlock_t)
WATCH_LOCK(pthread_rwlock_wrlock, pthread_rwlock_t)
WATCH_LOCK(pthread_spin_lock, pthread_spinlock_t)
WATCH_LOCK(sem_wait, sem_t)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void note_system_call(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    offences.system_calls++;
    offences.last_system_call = info->si_syscall;
}

/* Between callbacks the thread sleeps, and says so in an argument that FUTEX_WAIT ignores. */
enum { OFF_DUTY = 0x0FFD0171 };

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW_IF(value) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (value), 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define TRAP BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP)

/* Reading the clock is a system call only on machines whose vDSO cannot do it. */
static bool trap_system_calls(void)
{
    struct sock_filter rules[] = {
        LOAD(nr),
        ALLOW_IF(SYS_rt_sigreturn),
        ALLOW_IF(SYS_clock_gettime),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 1, 0),
        TRAP,
        LOAD(args[1]),
        ALLOW_IF(FUTEX_WAKE_PRIVATE),
        LOAD(args[5]),
        ALLOW_IF(OFF_DUTY),
        TRAP,
    };
    const struct sigaction action = {.sa_sigaction = note_system_call, .sa_flags = SA_SIGINFO};
    return sigaction(SIGSYS, &action, NULL) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){COUNT_OF(rules), rules}) == 0;
}

enum { TEST_TURN, AUDIO_TURN };
static atomic_uint turn;
static void (*job)(void *context);
static void *job_context;

static void pass_turn(unsigned to)
{
    turn = to;
    syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void await_turn(unsigned own)
{
    while (turn != own)
        syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !own, NULL, NULL, OFF_DUTY);
}

/* It ends with the process, since ending by itself would take system calls. */
static void *serve(void *unused)
{
    /* A thread's first allocation maps memory, and would crash where it should be counted. */
    void *volatile first = malloc(1);
    free(first);
    if (!trap_system_calls()) {
        perror("cannot install a seccomp filter");
        abort();
    }
    for (watched = true;; pass_turn(TEST_TURN)) {
        await_turn(AUDIO_TURN);
        job(job_context);
    }
    return unused;
}

void test_audit(void (*function)(void *context), void *context)
{
    pthread_t thread;
    if (!job)
        assert_int_equal(pthread_create(&thread, NULL, serve, NULL), 0);
    job = function;
    job_context = context;
    pass_turn(AUDIO_TURN);
    await_turn(TEST_TURN);
}

test_offences test_take_offences(void)
{
    const test_offences taken = offences;
    offences = (test_offences){0};
    return taken;
}

int64_t test_heap_bytes(void)
{
    return heap_bytes;
}

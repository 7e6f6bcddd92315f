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

#include "host/base/clock.h"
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

/* A futex call that the filter is to let through says so in its last argument, which none of those
 * heeds. Between callbacks the thread sleeps in one. */
enum { ALLOWED = 0x0FFD0171 };

#if defined(__x86_64__)
#define REGISTERS(context) ((ucontext_t *)(context))->uc_mcontext.gregs
enum { WORD = REG_RDI, OPERATION = REG_RSI, VALUE = REG_RDX, TIMEOUT = REG_R10, RESULT = REG_RAX };
#else
#define REGISTERS(context) ((ucontext_t *)(context))->uc_mcontext.regs
enum { WORD, OPERATION, VALUE, TIMEOUT, RESULT = 0 };
#endif

static double sandbox_seconds;

static bool ends_in_time(const struct timespec *until)
{
    return until && (double)until->tv_sec + 1e-9 * (double)until->tv_nsec <=
                        wfx_clock_seconds(CLOCK_REALTIME) + sandbox_seconds;
}

static void note_system_call(int number, siginfo_t *info, void *context)
{
    (void)number;
    long *registers = (long *)REGISTERS(context);
    const int operation = (int)registers[OPERATION];
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const struct timespec *until = (const void *)registers[TIMEOUT];
    if (sandbox_seconds > 0 && info->si_syscall == SYS_futex &&
        (operation == FUTEX_WAKE || (operation == FUTEX_LOCK_PI && ends_in_time(until)))) {
        const long result =
            syscall(SYS_futex, registers[WORD], operation, registers[VALUE], until, NULL, ALLOWED);
        registers[RESULT] = result < 0 ? -errno : result;
        return;
    }
    offences.system_calls++;
    offences.last_system_call = info->si_syscall;
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW_IF(value) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (value), 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define TRAP BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP)

/* Reading the clock or the core's number is a system call only on machines whose vDSO cannot do it.
 */
static bool trap_system_calls(void)
{
    struct sock_filter rules[] = {
        LOAD(nr),
        ALLOW_IF(SYS_rt_sigreturn),
        ALLOW_IF(SYS_clock_gettime),
        ALLOW_IF(SYS_getcpu),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 1, 0),
        TRAP,
        LOAD(args[1]),
        ALLOW_IF(FUTEX_WAKE_PRIVATE),
        LOAD(args[5]),
        ALLOW_IF(ALLOWED),
        TRAP,
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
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
        syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !own, NULL, NULL, ALLOWED);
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
    /* Each time, as cmocka sets its own for every test. */
    const struct sigaction action = {.sa_sigaction = note_system_call, .sa_flags = SA_SIGINFO};
    assert_int_equal(sigaction(SIGSYS, &action, NULL), 0);
    pthread_t thread;
    if (!job)
        assert_int_equal(pthread_create(&thread, NULL, serve, NULL), 0);
    job = function;
    job_context = context;
    pass_turn(AUDIO_TURN);
    await_turn(TEST_TURN);
}

void test_audit_allow_sandbox(double seconds)
{
    sandbox_seconds = seconds;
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

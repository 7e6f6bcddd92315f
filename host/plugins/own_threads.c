#include "host/plugins/own_threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/base/clock.h"
#include "host/plugins/heartbeat.h"

/* A new thread inherits its creator's name. That distinguishes a plugin's threads from those that
 * the rest of the process starts meanwhile. */
#define OUR_PREFIX "warpfx"
#define PLUGIN_THREAD_NAME OUR_PREFIX "-plugin"

enum {
    NAP_MICROSECONDS = 200,
    WORK_NS = 500000, /* far more than polling an empty queue takes */
};

/* LSP's threads poll every 20 to 100 ms, by release. */
static const double longest_poll_seconds = 0.25;

/* A plain sleep cannot be woken early, so work may be waiting even behind a long one. */
static const double longest_sleep_seconds = 2;

typedef struct proc_text {
    char text[4096];
} proc_text;

/* Empty if the thread has ended. */
static proc_text read_proc(pid_t id, const char *name)
{
    proc_text file = {""};
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", id, name);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        (void)!read(fd, file.text, sizeof file.text - 1);
        close(fd);
    }
    return file;
}

/* 0 after the last. */
static pid_t next_thread(DIR *tasks)
{
    pid_t id = 0;
    for (const struct dirent *entry; id == 0 && tasks && (entry = readdir(tasks));)
        id = (pid_t)strtol(entry->d_name, NULL, 10);
    return id;
}

void wfx_thread_watch_begin(wfx_thread_watch *watch)
{
    *watch = (wfx_thread_watch){0};
    DIR *tasks = opendir("/proc/self/task");
    for (pid_t id; (id = next_thread(tasks));) {
        pid_t *older = reallocarray(watch->older, watch->older_count + 1, sizeof *older);
        if (!older)
            break;
        watch->older = older;
        older[watch->older_count++] = id;
    }
    if (tasks)
        closedir(tasks);
    prctl(PR_GET_NAME, watch->caller_name);
    prctl(PR_SET_NAME, PLUGIN_THREAD_NAME);
}

void wfx_thread_watch_end(wfx_thread_watch *watch)
{
    prctl(PR_SET_NAME, watch->caller_name);
    free(watch->older);
}

static bool is_known(const wfx_thread_watch *watch, const wfx_own_threads *threads, pid_t id)
{
    for (size_t i = 0; i < watch->older_count; i++)
        if (watch->older[i] == id)
            return true;
    for (size_t i = 0; i < threads->count; i++)
        if (threads->list[i].id == id)
            return true;
    return false;
}

/* A thread may have renamed itself already, so any name will do but the host's. */
static bool has_plugins_name(const wfx_thread_watch *watch, pid_t id)
{
    proc_text name = read_proc(id, "comm");
    name.text[strcspn(name.text, "\n")] = '\0';
    return !strcmp(name.text, PLUGIN_THREAD_NAME) ||
           (strcmp(name.text, watch->caller_name) != 0 &&
            strncmp(name.text, OUR_PREFIX, strlen(OUR_PREFIX)) != 0);
}

void wfx_thread_watch_collect(const wfx_thread_watch *watch, wfx_own_threads *threads)
{
    DIR *tasks = opendir("/proc/self/task");
    for (pid_t id; (id = next_thread(tasks)) && threads->count < WFX_MAX_OWN_THREADS;)
        if (!is_known(watch, threads, id) && has_plugins_name(watch, id))
            threads->list[threads->count++] = (wfx_own_thread){.id = id};
    if (tasks)
        closedir(tasks);
}

/* How long to wait for a sleeping thread to wake by itself: not at all in a read, or at a lock,
 * condition or semaphore with no time-out. The file holds the system call's number and arguments.
 */
static double patience_for(pid_t id)
{
    enum { FUTEX_TIMEOUT_ARGUMENT = 4 };
    proc_text call = read_proc(id, "syscall");
    char *rest;
    const long number = strtol(call.text, &rest, 10);
    if (rest == call.text)
        return longest_poll_seconds;
    unsigned long long timeout = 0;
    for (int i = 0; i < FUTEX_TIMEOUT_ARGUMENT; i++)
        timeout = strtoull(rest, &rest, 16);
    if (number == SYS_read || (number == SYS_futex && !timeout))
        return 0;
    const bool plain = number == SYS_nanosleep || number == SYS_clock_nanosleep;
    return plain ? longest_sleep_seconds : longest_poll_seconds;
}

static const char *field(const proc_text *status, const char *label)
{
    const char *found = strstr(status->text, label);
    return found ? found + strlen(label) : "";
}

/* As pthread_getcpuclockid() makes it, which would need the thread's handle. */
static uint64_t cpu_ns_of(pid_t id)
{
    enum { THREAD_SCHEDULER_CLOCK = 6 };
    struct timespec used = {0};
    clock_gettime((clockid_t)(~(unsigned)id << 3 | THREAD_SCHEDULER_CLOCK), &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

typedef enum thread_state { ENDED, ASLEEP, RUNNABLE, WAITING_FOR_DISK } thread_state;

static thread_state look_at(wfx_own_thread *thread)
{
    const proc_text status = read_proc(thread->id, "status");
    const char state = *field(&status, "\nState:\t");
    if (!state || state == 'Z' || state == 'X') {
        thread->id = 0;
        return ENDED;
    }
    thread->sleeps = strtoull(field(&status, "\nvoluntary_ctxt_switches:"), NULL, 10);
    thread->cpu_ns = wfx_max(thread->cpu_ns, cpu_ns_of(thread->id)); /* 0 if it has just ended */
    return state == 'S' ? ASLEEP : state == 'R' ? RUNNABLE : WAITING_FOR_DISK;
}

/* Waits until the thread is asleep, and with `await_poll` in a later sleep than when last seen.
 * Returns whether it has done work since then. */
static bool wait_for(wfx_own_thread *thread, bool await_poll, double *budget_seconds)
{
    const wfx_own_thread first = *thread;
    double slept_seconds = 0, last_look = wfx_seconds();
    while (thread->id && *budget_seconds > 0) {
        const uint64_t cpu_ns = thread->cpu_ns;
        const double now = wfx_seconds(), elapsed = now - last_look;
        const thread_state state = look_at(thread);
        last_look = now;
        if (state == ENDED || (state == ASLEEP && (!await_poll || thread->sleeps != first.sleeps)))
            break;
        slept_seconds += state == ASLEEP ? elapsed : 0;
        thread->sleeps_long = thread->sleeps_long || slept_seconds > longest_poll_seconds;
        if (slept_seconds > thread->patience_seconds)
            break;
        *budget_seconds -= state == RUNNABLE ? 1e-9 * (double)(thread->cpu_ns - cpu_ns) : elapsed;
        wfx_heartbeat();
        usleep(NAP_MICROSECONDS);
    }
    return first.id && (!thread->id || thread->cpu_ns > first.cpu_ns + WORK_NS);
}

bool wfx_own_threads_wait(wfx_own_threads *threads, bool await_polls, double *budget_seconds)
{
    wfx_own_thread *const list = threads->list, *const end = list + threads->count;
    bool worked = false;
    wfx_heartbeat();
    for (wfx_own_thread *thread = list; thread < end; thread++) {
        worked |= wait_for(thread, false, budget_seconds);
        thread->patience_seconds =
            await_polls && !thread->sleeps_long ? patience_for(thread->id) : 0;
    }
    for (wfx_own_thread *thread = list; thread < end; thread++)
        if (thread->patience_seconds > 0)
            worked |= wait_for(thread, true, budget_seconds);

    /* A thread may have given work to one that was checked earlier, so all are checked again. */
    threads->count = 0;
    for (wfx_own_thread *thread = list; thread < end; thread++) {
        worked |= wait_for(thread, false, budget_seconds);
        if (thread->id)
            list[threads->count++] = *thread;
    }
    return worked;
}

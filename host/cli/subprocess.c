#include "host/cli/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/clock.h"
#include "host/plugins/plugins.h"
#include "host/plugins/sandbox/message.h"
#include "host/plugins/sandbox/sandbox.h"

/* A task's time limits: while the child is idle, and in total. */
enum { IDLE_SECONDS = 5, BUSY_SECONDS = WFX_LOAD_SECONDS };

/* The CPU time per second above which a child counts as busy. One that waits for a disk uses
 * little. */
static const double busy_cpu_seconds = 0.002;

/* The child: one message for each answer. */
static _Noreturn void serve(cli_task_handler *handler, const json_t *tasks, size_t first,
                            int socket)
{
    wfx_plugins_on_load(NULL);
    wfx_sandbox =
        (wfx_sandbox_options){.program = wfx_sandbox.program}; /* this is a child already */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0); /* so that it can be killed with all that its plugins start */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    const int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; nothing >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);

    for (size_t i = first; i < json_array_size(tasks); i++) {
        json_t *answer = handler(json_array_get(tasks, i));
        char *text = json_dumps(answer, JSON_COMPACT);
        wfx_message message = {.type = WFX_REPLY_DONE};
        wfx_message_bytes(&message, text, text ? strlen(text) : 0);
        wfx_message_send(&message, socket);
        wfx_message_release(&message);
        free(text);
        json_decref(answer);
    }
    _exit(EXIT_SUCCESS);
}

/* A clock that stands still while the child only waits for a core, as on a loaded machine. */
static double own_seconds(pid_t child)
{
    char path[64], line[128] = "";
    snprintf(path, sizeof path, "/proc/%d/schedstat", (int)child);
    FILE *file = fopen(path, "re");
    const char *waited_ns = file && fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    if (file)
        fclose(file);
    return wfx_seconds() - (waited_ns ? 1e-9 * strtod(waited_ns, NULL) : 0);
}

static double cpu_seconds(pid_t child)
{
    clockid_t clock;
    return clock_getcpuclockid(child, &clock) == 0 ? wfx_clock_seconds(clock) : 0;
}

/* Returns 0 once the child has written or ended, or else the seconds for which it has hung. */
static unsigned await_answer(pid_t child, int socket)
{
    const double began = own_seconds(child);
    double worked = began, used = cpu_seconds(child);
    while (poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, 1000) <= 0) {
        const double now = own_seconds(child), used_before = used;
        used = cpu_seconds(child);
        worked = used > used_before + busy_cpu_seconds ? now : worked;
        if (now > worked + IDLE_SECONDS)
            return IDLE_SECONDS;
        if (now > began + BUSY_SECONDS)
            return BUSY_SECONDS;
    }
    return 0;
}

/* Returns what await_answer() last did. */
static unsigned collect(pid_t child, int socket, size_t count, json_t *answers)
{
    unsigned hung_seconds = 0;
    wfx_message message = {0};
    while (json_array_size(answers) < count && !(hung_seconds = await_answer(child, socket)))
        if (!wfx_message_receive(&message, socket) ||
            json_array_append_new(answers, json_loadb(message.bytes, message.size, 0, NULL)) != 0)
            break;
    wfx_message_release(&message);
    return hung_seconds;
}

static json_t *describe_failure(unsigned hung_seconds, int wait_status)
{
    if (hung_seconds)
        return json_sprintf("hung for %u s", hung_seconds);
    if (WIFSIGNALED(wait_status))
        return json_sprintf("crashed (%s)", strsignal(WTERMSIG(wait_status)));
    return json_string("ended the process");
}

static wfx_status run_child(cli_task_handler *handler, const json_t *tasks, json_t *answers,
                            wfx_error *err)
{
    const size_t first = json_array_size(answers), count = json_array_size(tasks);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return wfx_fail(err, WFX_ERR_MEMORY, "cannot scan: %s; raise 'ulimit -n'", strerror(errno));
    const pid_t child = fork();
    if (child == 0)
        serve(handler, tasks, first, ends[1]);
    close(ends[1]);

    if (child < 0) {
        close(ends[0]);
        return wfx_out_of_memory(err);
    }

    /* For a child that stops half way through a message. */
    const struct timeval limit = {.tv_sec = BUSY_SECONDS};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    const unsigned hung_seconds = collect(child, ends[0], count, answers);
    close(ends[0]);
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    int wait_status = 0;
    waitpid(child, &wait_status, 0);

    /* A crash may be caused by an earlier task, so a task is blamed only if it was the child's
     * first. */
    const size_t done = json_array_size(answers);
    if (done < count && (hung_seconds || done == first))
        json_array_append_new(answers, describe_failure(hung_seconds, wait_status));
    return WFX_OK;
}

wfx_status cli_subprocess_run(cli_task_handler *handler, const json_t *tasks, json_t *answers,
                              wfx_error *err)
{
    wfx_status status = WFX_OK;
    while (status == WFX_OK && json_array_size(answers) < json_array_size(tasks))
        status = run_child(handler, tasks, answers, err);
    return status;
}

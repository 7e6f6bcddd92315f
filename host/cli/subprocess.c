#include "host/cli/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/clock.h"
#include "host/plugins/plugins.h"
#include "host/plugins/sandbox/sandbox.h"

enum { TIMEOUT_SECONDS = 5 };

/* The child: one line for each answer. */
static _Noreturn void serve(cli_task_handler *handler, const json_t *tasks, size_t first,
                            int socket)
{
    wfx_plugins_on_load(NULL);
    wfx_sandbox =
        (wfx_sandbox_options){.program = wfx_sandbox.program}; /* this is a child already */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    const int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; nothing >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);

    FILE *stream = fdopen(socket, "w");
    for (size_t i = first; stream && i < json_array_size(tasks); i++) {
        json_t *answer = handler(json_array_get(tasks, i));
        json_dumpf(answer, stream, JSON_COMPACT);
        json_decref(answer);
        fputc('\n', stream);
        fflush(stream);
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

/* Returns whether the child stopped answering without ending. */
static bool collect(pid_t child, FILE *stream, size_t count, json_t *answers)
{
    setsockopt(fileno(stream), SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){TIMEOUT_SECONDS, 0},
               sizeof(struct timeval));
    char *line = NULL;
    size_t size = 0;
    bool hung = false;
    for (double began = own_seconds(child); json_array_size(answers) < count && !hung;) {
        clearerr(stream);
        if (getline(&line, &size, stream) > 0 &&
            json_array_append_new(answers, json_loads(line, 0, NULL)) == 0)
            began = own_seconds(child);
        else if (!ferror(stream))
            break;
        else
            hung = own_seconds(child) > began + 0.9 * TIMEOUT_SECONDS;
    }
    free(line);
    return hung;
}

static json_t *describe_failure(bool hung, int wait_status)
{
    if (hung)
        return json_sprintf("hung for %d s", TIMEOUT_SECONDS);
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

    FILE *stream = child > 0 ? fdopen(ends[0], "r") : NULL;
    const bool hung = stream && collect(child, stream, count, answers);
    int wait_status = 0;
    if (child > 0) {
        kill(child, SIGKILL);
        waitpid(child, &wait_status, 0);
    }
    if (!stream) {
        close(ends[0]);
        return wfx_out_of_memory(err);
    }
    fclose(stream);

    /* A crash may be the doing of an earlier task, so only a child's first is blamed for one. */
    const size_t done = json_array_size(answers);
    if (done < count && (hung || done == first))
        json_array_append_new(answers, describe_failure(hung, wait_status));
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

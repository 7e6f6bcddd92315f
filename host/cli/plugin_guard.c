#include "host/cli/plugin_guard.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/batch/batch.h"
#include "host/plugins/plugins.h"

static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction earlier[NSIG];
static FILE *results;

static char *append_printable(char *end, const char *text, size_t most_bytes)
{
    for (size_t i = 0; i < most_bytes && text[i]; i++)
        *end++ = (char)((unsigned char)text[i] < ' ' ? '?' : text[i]);
    return end;
}

/* Ends the program if this thread is in a plugin. Safe in a signal handler. */
static void blame_plugin(const char *what)
{
    if (!wfx_running_plugin)
        return;
    /* A kernel may crash on every core at once. */
    static atomic_flag taken = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&taken))
        pause();
    enum { LONGEST_TITLE = 200 };
    char line[PATH_MAX + 2 * LONGEST_TITLE];
    char *end = stpcpy(line, "warpfx: ");
    if (wfx_batch_input)
        end = stpcpy(append_printable(end, wfx_batch_input, PATH_MAX), ": ");
    end = append_printable(stpcpy(end, "the plugin '"), wfx_running_plugin, LONGEST_TITLE);
    end = stpcpy(stpcpy(end, what), "; leave it out, or try other settings\n");
    (void)!write(STDERR_FILENO, line, (size_t)(end - line));
    _exit(EXIT_FAILURE);
}

static void on_crash(int number)
{
    blame_plugin("' crashed");
    sigaction(number, &earlier[number], NULL);
    raise(number);
}

/* A plugin's exit(0) must not pass for success. */
static void on_exit_call(void)
{
    blame_plugin("' ended the program");
}

/* The handler needs a stack of its own if a plugin has overflowed this thread's. */
static void set_signal_stack(void)
{
    static char spare[1 << 16];
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
}

static void install(void)
{
    static bool installed;
    if (installed)
        return;
    installed = true;
    set_signal_stack();
    const struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++)
        sigaction(crashes[i], &action, &earlier[crashes[i]]);
    atexit(on_exit_call);

    const int copy = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    results = copy >= 0 ? fdopen(copy, "w") : NULL;
    if (results)
        setvbuf(results, NULL, _IOLBF, 0);
    cli_use_real_stdout(false);
}

void cli_plugin_guard_init(void)
{
    wfx_plugins_on_load(install);
}

FILE *cli_results(void)
{
    return results ? results : stdout;
}

void cli_use_real_stdout(bool real)
{
    if (!results)
        return;
    fflush(stdout);
    dup2(real ? fileno(results) : STDERR_FILENO, STDOUT_FILENO);
}

#include "host/cli/plugin_guard.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/plugins/plugins.h"

static FILE *results;
static bool has_ended;

static void refuse_early_exit(int status, void *unused)
{
    (void)unused;
    if (status != EXIT_SUCCESS || has_ended)
        return;
    fputs("warpfx: a plugin ended the program; leave it out, or try other settings\n", stderr);
    _exit(EXIT_FAILURE);
}

static void install(void)
{
    wfx_plugins_on_load(NULL);
    on_exit(refuse_early_exit, NULL);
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

void cli_plugin_guard_end(void)
{
    has_ended = true;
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

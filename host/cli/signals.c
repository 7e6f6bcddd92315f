#include "host/cli/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

enum { GRACE_SECONDS = 2 };

static atomic_int pending; /* any thread may take the signal */

static void end_by(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void note(int number)
{
    if (atomic_exchange(&pending, number))
        end_by(number);
    alarm(GRACE_SECONDS);
}

/* A render that waits on a stalled pipe never gets to ask whether a signal is pending. */
static void stop_waiting(int number)
{
    end_by(pending ? pending : number);
}

void cli_signals_init(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void cli_signals_catch(void (*handler)(int))
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(numbers[i], &(struct sigaction){.sa_handler = handler}, NULL);
    }
}

void cli_signals_defer(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = stop_waiting}, NULL);
    cli_signals_catch(note);
}

bool cli_signals_pending(void)
{
    return pending != 0;
}

wfx_status cli_signals_check(wfx_error *err)
{
    return pending ? wfx_fail(err, WFX_ERR_CANCELLED, "interrupted") : WFX_OK;
}

void cli_signals_raise_pending(void)
{
    if (pending)
        end_by(pending);
}

#include "host/cli/live/watchdog.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "host/base/thread.h"
#include "host/cli/print.h"
#include "host/cli/signals.h"
#include "host/cli/terminal.h"

/* Ticks are counted, so that time spent suspended is not. */
enum { GRACE_TICKS = 20, TICK_NANOSECONDS = 100 * 1000 * 1000, LAST_RESORT_SECONDS = 10 };

static atomic_bool stop_requested;
static int stop_fd;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of the rest */
static wfx_recording *const *to_finish;
static size_t to_finish_count;
static wfx_status outcome;
static wfx_error outcome_error;

static void *watch(void *unused)
{
    (void)unused;
    while (poll(&(struct pollfd){stop_fd, POLLIN, 0}, 1, -1) != 1)
        continue;
    for (int tick = 0; tick < GRACE_TICKS; tick++)
        nanosleep(&(struct timespec){.tv_nsec = TICK_NANOSECONDS}, NULL);

    alarm(LAST_RESORT_SECONDS); /* for a recording into a pipe that nobody reads */
    pthread_mutex_lock(&lock);
    cli_terminal_release();
    for (size_t i = 0; i < to_finish_count; i++)
        if (to_finish[i] && wfx_recording_finish(to_finish[i], &outcome_error) != WFX_OK)
            outcome = WFX_ERR_FILE;
    _exit(cli_conclude(outcome, &outcome_error));
}

static void on_signal(int number)
{
    (void)number;
    cli_watchdog_request_stop();
}

wfx_status cli_watchdog_start(wfx_error *err)
{
    pthread_t thread;
    stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (stop_fd < 0 || !wfx_thread_start(&thread, watch, NULL))
        return wfx_out_of_memory(err);
    pthread_detach(thread);
    cli_signals_catch(on_signal);
    return WFX_OK;
}

void cli_watchdog_set_recordings(wfx_recording *const *recordings, size_t count)
{
    pthread_mutex_lock(&lock);
    to_finish = recordings;
    to_finish_count = count;
    pthread_mutex_unlock(&lock);
}

void cli_watchdog_request_stop(void)
{
    stop_requested = true;
    eventfd_write(stop_fd, 1);
}

int cli_watchdog_fd(void)
{
    return stop_fd;
}

bool cli_watchdog_stop_requested(void)
{
    return stop_requested;
}

void cli_watchdog_set_result(wfx_status status, const wfx_error *err)
{
    pthread_mutex_lock(&lock);
    outcome = status;
    if (status != WFX_OK)
        outcome_error = *err;
    pthread_mutex_unlock(&lock);
}

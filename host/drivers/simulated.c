/* A thread that calls back as a sound card would. */
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "host/base/clock.h"
#include "host/base/thread.h"
#include "host/drivers/driver.h"

typedef struct stream {
    wfx_driver_options options;
    pthread_t thread;
    bool threaded;
    atomic_bool closing;
} stream;

static void sleep_until(double seconds)
{
    const struct timespec then = wfx_timespec(seconds);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &then, NULL);
}

/* A card that has missed a period starts again from now: it does not rush to catch up. */
static void *run(void *context)
{
    stream *self = context;
    const wfx_driver_options *options = &self->options;
    wfx_cycle cycle = {.frames = options->block_frames, .rate_hz = options->rate_hz};
    const double period_seconds = (double)cycle.frames / cycle.rate_hz;
    for (double due_seconds = wfx_seconds(); !self->closing;) {
        if (!options->unpaced) {
            due_seconds += period_seconds;
            sleep_until(due_seconds);
            const double now = wfx_seconds();
            cycle.xrun = now > due_seconds + period_seconds;
            due_seconds = cycle.xrun ? now : due_seconds;
        }
        options->process(options->context, &cycle);
    }
    return NULL;
}

static wfx_status open_stream(const wfx_driver_options *options, void **opened, wfx_error *err)
{
    stream *self = *opened = calloc(1, sizeof *self);
    if (self) {
        self->options = *options;
        self->threaded = wfx_thread_start(&self->thread, run, self);
    }
    return self && self->threaded ? WFX_OK : wfx_out_of_memory(err);
}

static wfx_driver_state poll_stream(void *opened)
{
    const wfx_driver_options *options = &((const stream *)opened)->options;
    return (wfx_driver_state){options->rate_hz, options->block_frames, .steady = true};
}

static void close_stream(void *opened)
{
    stream *self = opened;
    if (self && self->threaded) {
        self->closing = true;
        pthread_join(self->thread, NULL);
    }
    free(self);
}

const wfx_driver wfx_simulated_driver = {
    .name = "simulated", .open = open_stream, .poll = poll_stream, .close = close_stream};

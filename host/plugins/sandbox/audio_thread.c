#include "host/plugins/sandbox/audio_thread.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/base/denormals.h"

static void apply_command(const wfx_audio_thread *self, const wfx_command *command)
{
    const wfx_path *path = &wfx_adapter_path;
    if (command->type == WFX_COMMAND_LOCATE)
        path->locate(self->state, command->frame, command->number);
    else if (command->type == WFX_COMMAND_GLIDE)
        path->glide(self->state, command->param,
                    &(wfx_value){WFX_NO_WORD, .number = command->number}, command->frames);
    else if (command->type == WFX_COMMAND_TEMPO)
        path->set_tempo(self->state, command->number, command->frames);
    else
        path->midi(self->state, command->midi);
}

static void run_call(const wfx_audio_thread *self)
{
    const wfx_exchange *exchange = &self->exchange;
    wfx_shared *shared = exchange->shared;
    for (size_t i = 0; i < shared->command_count; i++)
        apply_command(self, &exchange->commands[i]);

    const uint32_t frames = shared->frames, block_frames = self->adapted->setup.block_frames;
    const wfx_bus in = wfx_exchange_bus(exchange->in, shared->domain, frames);
    const wfx_bus out = wfx_exchange_bus(exchange->out, shared->domain, frames);
    shared->status = WFX_OK;
    for (uint32_t done = 0; done < frames && shared->status == WFX_OK; done += block_frames) {
        shared->status =
            wfx_adapter_path.process(self->state, wfx_bus_skip(in, done), wfx_bus_skip(out, done),
                                     (uint32_t)wfx_min(frames - done, block_frames), &shared->err);
        shared->progress++;
    }
    if (!self->adapted->setup.live)
        shared->latency_moved = wfx_adapter_path.serve(self->state);
}

static void move_to(int core)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

static void *serve_calls(void *argument)
{
    wfx_audio_thread *self = argument;
    prctl(PR_SET_NAME, "warpfx-audio");
    self->id = gettid();
    for (int core = -1;;) {
        const unsigned count = wfx_exchange_await(&self->exchange);
        if (self->is_stopping)
            return NULL;
        if (self->exchange.shared->core != core)
            move_to(core = self->exchange.shared->core);
        wfx_flush_denormals();
        run_call(self);
        wfx_exchange_answer(&self->exchange, count, self->id);
    }
}

/* With one core, a plugin that spins at the host's priority would keep the host from ever reaching
 * its deadline. The kernel then ends it, by SIGXCPU. */
static void limit_spinning(const wfx_adapted *adapted, uint32_t max_frames)
{
    cpu_set_t cores;
    struct rlimit limit;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) > 1 ||
        getrlimit(RLIMIT_RTTIME, &limit) != 0)
        return;
    const double seconds = 0.1 + (double)max_frames / adapted->setup.rate_hz;
    limit.rlim_cur = wfx_min(limit.rlim_max, (uint64_t)(1e6 * seconds));
    setrlimit(RLIMIT_RTTIME, &limit);
}

wfx_status wfx_audio_thread_start(wfx_audio_thread *self, wfx_error *err)
{
    if (self->adapted->setup.live) {
        limit_spinning(self->adapted, self->exchange.max_frames);
        mlockall(MCL_CURRENT | MCL_ONFAULT); /* where it is allowed */
    }
    wfx_exchange_clear(&self->exchange);
    if (pthread_create(&self->handle, NULL, serve_calls, self) != 0)
        return wfx_out_of_memory(err);
    while (!self->id)
        sched_yield();
    return WFX_OK;
}

void wfx_audio_thread_stop(wfx_audio_thread *self)
{
    if (!self->id)
        return;
    self->is_stopping = true;
    wfx_exchange_post(&self->exchange);
    pthread_join(self->handle, NULL);
}

#include "host/cli/bench/trial.h"

#include <math.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "effects/noise/noise.h"
#include "host/base/clock.h"
#include "host/base/memory.h"
#include "host/card/realtime.h"
#include "host/cli/chain.h"
#include "host/cli/progress.h"
#include "host/cli/signals.h"
#include "host/drivers/driver.h"
#include "host/plugins/sandbox/sandbox.h"

enum { LOOP_FRAMES = 1 << 13, BACKLOG_WAIT_MS = 2000 };
static const double progress_seconds = 0.05;

typedef struct trial_state {
    const bench_trial *trial;
    bench_result *result;
    wfx_processor *processor;
    wfx_bus in, out;
    uint32_t frames;
    double period_seconds;
    uint64_t engine_late_blocks;

    /* The card's thread waits for `go` in its first callback, and again after its last. */
    sem_t go, waiting;
    pid_t audio_thread;
    bool ended;
    _Atomic uint64_t played_blocks;
} trial_state;

/* The input is a window that slides along one noise, so feeding it costs nothing, and it is about
 * as near in the cache as a card's buffer. */
static wfx_status make_buses(trial_state *self, wfx_error *err)
{
    const uint32_t inputs = wfx_processor_plan(self->processor)->all_inputs;
    const size_t samples = (size_t)inputs * self->frames + LOOP_FRAMES;
    self->in = wfx_memory_bus(WFX_DOMAIN_F32, 1, samples);
    self->out = wfx_memory_bus(WFX_DOMAIN_F32, wfx_processor_plan(self->processor)->all_outputs,
                               self->frames);
    if (!self->in.f32 || !self->out.f32)
        return wfx_out_of_memory(err);

    uint64_t seed = 2;
    for (size_t i = 0; i < samples; i++)
        self->in.f32[i] = (float)(0.1 * wfx_noise_next(&seed));
    self->in.channels = inputs;
    self->in.stride = self->frames;
    /* Touched now, so that the first callback takes no page fault on it. */
    memset(self->out.f32, 0, self->out.channels * self->out.stride * sizeof(float));
    return WFX_OK;
}

static void trace(bench_result *result, uint64_t blocks, double seconds)
{
    const size_t point =
        result->times.count / wfx_divide_up(wfx_max(blocks, 1), BENCH_TRACE_POINTS);
    result->trace_seconds[point] = fmax(result->trace_seconds[point], seconds);
    result->trace_points = point + 1;
}

static void play_block(trial_state *self)
{
    bench_result *result = self->result;
    const wfx_bus in = wfx_bus_skip(self->in, result->times.count * self->frames % LOOP_FRAMES);
    const double started = wfx_seconds();
    wfx_processor_process_bus(self->processor, in, self->out, self->frames);
    const double seconds = wfx_seconds() - started;
    trace(result, self->trial->blocks, seconds);
    bench_times_add(&result->times, seconds);

    bool late = seconds > self->period_seconds;
    if (self->trial->paced) {
        const uint64_t engine_late_blocks = wfx_figure_of(self->processor, WFX_FIGURE_LATE_BLOCKS);
        late = late || engine_late_blocks > self->engine_late_blocks;
        self->engine_late_blocks = engine_late_blocks;
    }
    result->late_blocks += late;
}

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void call_back(void *context, const wfx_cycle *cycle)
{
    trial_state *self = context;
    bench_result *result = self->result;
    if (self->ended)
        return;
    if (self->audio_thread) {
        /* The set-up delays the first block, which is not the chain's fault. */
        result->xruns += cycle->xrun && result->times.count > 0;
        play_block(self);
        self->played_blocks = result->times.count;
        self->ended = result->times.count >= self->trial->blocks ||
                      result->late_blocks > self->trial->max_late_blocks || cli_signals_pending();
        if (!self->ended)
            return;
    }
    self->audio_thread = gettid();
    sem_post(&self->waiting);
    wait_for(&self->go);
}

static void play(trial_state *self)
{
    const bench_trial *trial = self->trial;
    cli_progress progress = cli_progress_start(trial->blocks * self->frames,
                                               trial->request.input.rate_hz, trial->hides_progress);
    sem_post(&self->go);
    while (!wfx_sem_wait_for(&self->waiting, progress_seconds)) {
        wfx_processor_poll(self->processor);
        cli_progress_show(&progress, self->played_blocks * self->frames);
    }
    cli_progress_clear(&progress);
}

static double cpu_seconds(void)
{
    return wfx_clock_seconds(CLOCK_PROCESS_CPUTIME_ID) + wfx_sandbox_cpu_seconds();
}

static void measure(trial_state *self)
{
    bench_result *result = self->result;
    const double cpu_started = cpu_seconds();
    const double started = wfx_seconds();
    play(self);
    result->wall_seconds = wfx_seconds() - started;
    /* Waits for the work that the last callbacks gave to workers, which is part of their cost. */
    for (int ms = 0; ms < BACKLOG_WAIT_MS && wfx_figure_of(self->processor, WFX_FIGURE_BACKLOG);
         ms++)
        poll(NULL, 0, 1);
    result->cpu_seconds = fmax(0, cpu_seconds() - cpu_started);
    result->audio_seconds = (double)result->times.count * self->period_seconds;

    wfx_processor_poll(self->processor); /* to hear what went wrong in the last blocks */
    const wfx_plan *plan = wfx_processor_plan(self->processor);
    result->backend = plan->backend;
    result->backend_phrase = cli_backend_phrase(plan);
    result->uses_gpu = cli_plan_uses_gpu(plan);
    result->latency_frames = plan->latency_frames;
}

/* The workers' priority follows from that of the card's thread, so that runs first. */
static wfx_status set_up(trial_state *self, wfx_error *err)
{
    const bench_trial *trial = self->trial;
    cli_processor_request request = trial->request;
    wait_for(&self->waiting);
    request.priority = trial->paced ? wfx_realtime_promote(self->audio_thread) : 0;
    request.sync = !trial->paced;
    request.overload = true;
    wfx_status status = cli_processor_create(trial->line, &request, &self->processor, err);
    if (status == WFX_OK)
        status = make_buses(self, err);
    if (status == WFX_OK && trial->paced)
        wfx_realtime_advise(wfx_realtime_promote_workers(request.priority),
                            wfx_realtime_lock_memory(),
                            request.listener ? *request.listener : (wfx_listener){0});
    return status;
}

wfx_status bench_trial_run(const bench_trial *trial, bench_result *out, wfx_error *err)
{
    const wfx_stream input = trial->request.input;
    *out = (bench_result){.channels = input.channels};
    trial_state self = {.trial = trial, .result = out, .frames = trial->request.callback_frames};
    self.period_seconds = (double)self.frames / input.rate_hz;
    sem_init(&self.go, false, 0);
    sem_init(&self.waiting, false, 0);

    const wfx_driver_options options = {call_back, &self, .rate_hz = input.rate_hz,
                                        .block_frames = self.frames, .unpaced = !trial->paced};
    void *card;
    wfx_status status = wfx_simulated_driver.open(&options, &card, err);
    if (status == WFX_OK)
        status = set_up(&self, err);
    if (status == WFX_OK)
        measure(&self);
    self.ended = true;
    sem_post(&self.go);
    wfx_simulated_driver.close(card);
    wfx_processor_destroy(self.processor);
    wfx_memory_release(self.in.f32);
    wfx_memory_release(self.out.f32);
    return status;
}

#include "host/cli/bench/trial.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include <warpfx/counts.h>

#include "effects/noise/noise.h"
#include "host/base/clock.h"
#include "host/base/memory.h"
#include "host/card/realtime.h"
#include "host/cli/chain.h"
#include "host/cli/progress.h"
#include "host/cli/signals.h"

enum { LOOP_FRAMES = 1 << 13, BLOCKS_PER_POLL = 256, BACKLOG_WAIT_MS = 2000 };

typedef struct trial_state {
    const bench_trial *trial;
    bench_result *result;
    wfx_processor *processor;
    wfx_bus in, out;
    uint32_t frames;
    double period_seconds, due_seconds;
    uint64_t engine_late_blocks;
} trial_state;

typedef struct scheduling {
    int policy;
    struct sched_param param;
} scheduling;

static void sleep_until(double seconds)
{
    const struct timespec then = {(time_t)seconds, (long)(1e9 * (seconds - floor(seconds)))};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &then, NULL);
}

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
    /* So that the first callback meets no page fault of ours. */
    memset(self->out.f32, 0, self->out.channels * self->out.stride * sizeof(float));
    return WFX_OK;
}

/* A card that has missed a period starts again from now: it does not rush to catch up. */
static void await_period(trial_state *self)
{
    self->due_seconds += self->period_seconds;
    sleep_until(self->due_seconds);
    const double now = wfx_seconds();
    if (now > self->due_seconds + self->period_seconds) {
        self->result->xruns++;
        self->due_seconds = now;
    }
}

static void trace(bench_result *result, uint64_t blocks, double seconds)
{
    const size_t point =
        result->times.count / wfx_divide_up(wfx_max(blocks, 1), BENCH_TRACE_POINTS);
    result->trace_seconds[point] = fmax(result->trace_seconds[point], seconds);
    result->trace_points = point + 1;
}

static void call_back(trial_state *self)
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

static void play(trial_state *self)
{
    const bench_trial *trial = self->trial;
    const bench_result *result = self->result;
    cli_progress progress = cli_progress_start(trial->blocks * self->frames,
                                               trial->request.input.rate_hz, trial->hides_progress);
    do {
        if (trial->paced)
            await_period(self);
        call_back(self);
        if (result->times.count % BLOCKS_PER_POLL == 0) {
            wfx_processor_poll(self->processor);
            cli_progress_show(&progress, result->times.count * self->frames);
        }
    } while (result->times.count < trial->blocks && result->late_blocks <= trial->max_late_blocks &&
             !cli_signals_pending());
    cli_progress_clear(&progress);
}

static void measure(trial_state *self)
{
    bench_result *result = self->result;
    const double cpu_started = wfx_clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    const double started = self->due_seconds = wfx_seconds();
    play(self);
    result->wall_seconds = wfx_seconds() - started;
    /* What the last callbacks gave to workers is part of their cost. */
    for (int ms = 0; ms < BACKLOG_WAIT_MS && wfx_figure_of(self->processor, WFX_FIGURE_BACKLOG);
         ms++)
        sleep_until(wfx_seconds() + 1e-3);
    result->cpu_seconds = wfx_clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_started;
    result->audio_seconds = (double)result->times.count * self->period_seconds;

    const wfx_plan *plan = wfx_processor_plan(self->processor);
    result->backend = plan->backend;
    result->backend_phrase = cli_backend_phrase(plan);
    result->uses_gpu = cli_plan_uses_gpu(plan);
    result->latency_frames = plan->latency_frames;
}

static void restore(const scheduling *usual)
{
    pthread_setschedparam(pthread_self(), usual->policy, &usual->param);
}

wfx_status bench_trial_run(const bench_trial *trial, bench_result *out, wfx_error *err)
{
    cli_processor_request request = trial->request;
    *out = (bench_result){.channels = request.input.channels};
    trial_state self = {.trial = trial, .result = out, .frames = request.callback_frames};
    self.period_seconds = (double)self.frames / request.input.rate_hz;

    /* The workers' priority must be known for the set-up, which must not itself run in real time.
     */
    scheduling usual;
    pthread_getschedparam(pthread_self(), &usual.policy, &usual.param);
    request.priority = trial->paced ? wfx_realtime_promote(pthread_self()) : 0;
    request.sync = !trial->paced;
    request.overload = true;
    restore(&usual);

    wfx_status status = cli_processor_create(trial->line, &request, &self.processor, err);
    if (status == WFX_OK)
        status = make_buses(&self, err);
    if (status == WFX_OK) {
        if (trial->paced) {
            wfx_realtime_advise(request.priority > 0, wfx_realtime_lock_memory(),
                                request.listener ? *request.listener : (wfx_listener){0});
            wfx_realtime_promote(pthread_self());
        }
        measure(&self);
        restore(&usual);
    }
    wfx_processor_destroy(self.processor);
    wfx_memory_release(self.in.f32);
    wfx_memory_release(self.out.f32);
    return status;
}

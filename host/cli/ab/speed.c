#include "host/cli/ab/speed.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <warpfx/counts.h>

#include "host/base/clock.h"
#include "host/base/memory.h"
#include "host/cli/bench/trial.h"
#include "host/cli/chain.h"
#include "host/cli/json.h"
#include "host/cli/print.h"
#include "host/cli/progress.h"
#include "host/cli/signals.h"

enum {
    REPEATS = 7,
    MAX_EXCERPT_SAMPLES = 1 << 21, /* a longer run goes round the excerpt again */
    LIVE_SECONDS = 2,
    MAX_LATE_BLOCKS = 100, /* the result is clear by then, and each may be very late */
};

enum { UPLOAD, KERNELS, DOWNLOAD, QUEUES };

static const double run_seconds = 0.25;

typedef struct speed_test {
    wfx_processor *processor;
    const wfx_plan *plan;
    wfx_bus in, out;
    uint64_t frames, excerpt_frames;
    cli_progress progress;
    uint64_t runs_done;
} speed_test;

/* The times of repeated runs, sorted. */
typedef struct runs {
    double whole[REPEATS], transfer[REPEATS], kernel[REPEATS];
} runs;

uint64_t ab_timed_frames(const wfx_plan *a, const wfx_plan *b, uint64_t frames, double seconds)
{
    const uint64_t quantum = (uint64_t)a->quantum_frames * b->quantum_frames /
                             wfx_common_divisor(a->quantum_frames, b->quantum_frames);
    if (seconds <= run_seconds)
        return wfx_round_up(wfx_max(frames, 1), quantum);
    /* Whole calls, since a short one is less efficient than those of a real render. */
    const uint64_t call = wfx_round_up(wfx_max(a->block_frames, b->block_frames), quantum);
    return wfx_round_up(1 + (uint64_t)((double)frames * run_seconds / seconds), call);
}

static wfx_status load_excerpt(speed_test *self, const cli_input *input, wfx_error *err)
{
    const wfx_plan *plan = self->plan;
    self->excerpt_frames = wfx_round_up(
        wfx_min(self->frames, MAX_EXCERPT_SAMPLES / plan->all_inputs), plan->block_frames);
    self->in = wfx_memory_bus(plan->domain, plan->all_inputs, self->excerpt_frames);
    self->out = wfx_memory_bus(plan->domain, plan->outputs, plan->block_frames);
    if (!self->in.f32 || !self->out.f32)
        return wfx_out_of_memory(err);

    wfx_inputs inputs;
    size_t got;
    wfx_status status =
        wfx_inputs_open(input->path, input->name, &input->buses, input->info.rate_hz, &inputs, err);
    if (status == WFX_OK)
        status = wfx_inputs_read(&inputs, self->in, self->excerpt_frames, &got, err);
    wfx_inputs_close(&inputs);
    return status;
}

static wfx_status run_once(const speed_test *self, double *seconds, wfx_error *err)
{
    const uint32_t block_frames = self->plan->block_frames;
    const double started = wfx_seconds();
    wfx_status status = WFX_OK;
    for (uint64_t done = 0; done < self->frames && status == WFX_OK; done += block_frames)
        status =
            wfx_checked(wfx_processor_process_bus(
                            self->processor, wfx_bus_skip(self->in, done % self->excerpt_frames),
                            self->out, (uint32_t)wfx_min(self->frames - done, block_frames)),
                        err);
    *seconds = wfx_seconds() - started;
    return status == WFX_OK ? cli_signals_check(err) : status;
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The first run only warms up. Each run leaves one block in flight on the GPU and finishes the
 * previous run's.
 */
static wfx_status repeat(speed_test *self, bool serialized, runs *out, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (int run = -1; run < REPEATS && status == WFX_OK; run++) {
        const int slot = run < 0 ? 0 : run;
        /* Each queue is timed by itself, driver time included. In a render the queues overlap, so
         * their times may add up to more than the whole. */
        double seconds[QUEUES] = {0};
        wfx_processor_time_gpu(self->processor, serialized ? seconds : NULL);
        status = run_once(self, &out->whole[slot], err);
        wfx_processor_time_gpu(self->processor, NULL);
        cli_progress_show(&self->progress, ++self->runs_done * self->frames);
        out->transfer[slot] = seconds[UPLOAD] + seconds[DOWNLOAD];
        out->kernel[slot] = seconds[KERNELS];
    }
    qsort(out->whole, REPEATS, sizeof(double), by_size);
    qsort(out->transfer, REPEATS, sizeof(double), by_size);
    qsort(out->kernel, REPEATS, sizeof(double), by_size);
    return status;
}

wfx_status ab_time_offline(const cli_line *line, wfx_processor *processor, const cli_input *input,
                           uint64_t frames, json_t *side, wfx_error *err)
{
    speed_test self = {
        .processor = processor, .plan = wfx_processor_plan(processor), .frames = frames};
    const bool on_gpu = cli_plan_uses_gpu(self.plan);
    self.progress = cli_progress_start(frames * (1 + REPEATS) * (on_gpu ? 2 : 1),
                                       input->info.rate_hz, cli_given(line, OPTION_QUIET));
    runs overlapped = {0}, serial = {0};
    wfx_status status = load_excerpt(&self, input, err);
    if (status == WFX_OK)
        status = repeat(&self, false, &overlapped, err);
    if (status == WFX_OK && on_gpu)
        status = repeat(&self, true, &serial, err);
    cli_progress_clear(&self.progress);
    wfx_memory_release(self.in.f32);
    wfx_memory_release(self.out.f32);

    json_object_update_new(
        side, json_pack("{sI si sf sf sf so? so?}",                             //
                        "timed_frames", (json_int_t)frames, "repeats", REPEATS, //
                        "seconds", overlapped.whole[REPEATS / 2],               //
                        "seconds_min", overlapped.whole[0],                     //
                        "seconds_max", overlapped.whole[REPEATS - 1],           //
                        "transfer_seconds", on_gpu ? json_real(serial.transfer[REPEATS / 2]) : NULL,
                        "kernel_seconds", on_gpu ? json_real(serial.kernel[REPEATS / 2]) : NULL));
    return status;
}

static json_t *describe_blocks(const bench_trial *trial, const bench_result *result)
{
    json_t *trace = json_array();
    for (size_t i = 0; i < result->trace_points; i++)
        json_array_append_new(trace, json_real(bench_microseconds(result->trace_seconds[i])));
    const uint32_t block_frames = trial->request.callback_frames;
    return json_pack("{si sf so so sI sI sI}", "block_frames", (int)block_frames,           //
                     "deadline_us", 1e6 * block_frames / trial->request.input.rate_hz,      //
                     "block_us", bench_times_json(&result->times), "block_trace_us", trace, //
                     "blocks", (json_int_t)result->times.count,                             //
                     "late_blocks", (json_int_t)result->late_blocks,                        //
                     "added_latency_frames", (json_int_t)result->latency_frames);
}

wfx_status ab_time_live(const cli_line *line, const wfx_graph_spec *spec, wfx_backend backend,
                        const cli_input *input, uint64_t frames, json_t *side, wfx_error *err)
{
    if (backend == WFX_BACKEND_REFERENCE)
        return WFX_OK;
    const wfx_stream stream = {.rate_hz = input->info.rate_hz, .channels = input->info.channels};
    const uint32_t block_frames = cli_callback_frames(line);
    const uint64_t live_frames = wfx_min(frames, (uint64_t)LIVE_SECONDS * stream.rate_hz);
    bench_trial trial = {.line = line,
                         .request = cli_request_for(line, spec, stream),
                         .paced = true,
                         .hides_progress = cli_given(line, OPTION_QUIET),
                         .blocks = wfx_max(live_frames / block_frames, 1),
                         .max_late_blocks = MAX_LATE_BLOCKS};
    trial.request.layout = input->info.layout;
    trial.request.bus_inputs = &input->buses;
    trial.request.backend = backend;
    trial.request.callback_frames = block_frames;

    bench_result result;
    const wfx_status status = bench_trial_run(&trial, &result, err);
    munlockall(); /* the trial locks memory, as live use does */
    if (status == WFX_ERR_CONTENT) {
        wfx_tell(cli_listener(line), WFX_WARNING, "no block times for %s: %s",
                 cli_get_string(side, "name"), err->message);
        return WFX_OK;
    }
    if (status != WFX_OK)
        return status;
    if (json_is_string(json_object_get(side, "device")) && !result.uses_gpu)
        wfx_tell(cli_listener(line), WFX_WARNING,
                 "live, %s is given no work, so its block times are the CPU's; allow it one block "
                 "with --latency-budget",
                 wfx_backend_names[backend]);
    json_object_update_new(side, describe_blocks(&trial, &result));
    return cli_signals_check(err);
}

#include "host/render/render.h"

#include <warpfx/counts.h>

#include "host/analysis/gated_loudness.h"
#include "host/base/library.h"
#include "host/base/memory.h"
#include "host/base/tail.h"
#include "host/context/context.h"

/* Small blocks are read and written many at a time. */
enum { MIN_SPAN_SAMPLES = 65536 };

/* A read or a write, for whichever thread is free. */
typedef struct transfer {
    wfx_loop loop;
    const wfx_render_job *render;
    wfx_bus bus;
    size_t frames; /* a read leaves here how many it got */
    bool pending;
    wfx_status status;
    wfx_error err;
} transfer;

typedef struct pipeline {
    const wfx_render_job *job;
    const wfx_plan *plan;
    size_t span_frames;
    wfx_bus in[2], out[2];
    transfer read, write;
    uint64_t fed_frames;
    uint64_t end_frame; /* of the chain's late output; unknown until the input ends */
    wfx_tail tail;      /* with no gap and no memory, where the tail is known */
} pipeline;

static void run_read(void *context, size_t index, unsigned thread)
{
    (void)index;
    (void)thread;
    transfer *self = context;
    self->status =
        wfx_inputs_read(&self->render->inputs, self->bus, self->frames, &self->frames, &self->err);
}

static void run_write(void *context, size_t index, unsigned thread)
{
    (void)index;
    (void)thread;
    transfer *self = context;
    self->status = wfx_outputs_write(&self->render->outputs, self->bus, self->frames, &self->err);
}

static void begin(const pipeline *self, transfer *next, wfx_bus bus, size_t frames)
{
    next->bus = bus;
    next->frames = frames;
    next->pending = true;
    wfx_scheduler_submit(self->job->shared->scheduler, &next->loop);
}

/* Always waits, and keeps the first error. */
static wfx_status finish(const pipeline *self, transfer *last, wfx_status status, wfx_error *err)
{
    if (!last->pending)
        return status;
    wfx_scheduler_await(self->job->shared->scheduler, &last->loop);
    last->pending = false;
    if (status != WFX_OK || last->status == WFX_OK)
        return status;
    *err = last->err;
    return last->status;
}

/* A plugin's tail runs for one gap beyond its cap, to find out whether the cap cut it short. */
static void end_input(pipeline *self, uint64_t input_frames)
{
    wfx_tail *tail = &self->tail;
    tail->cap_end = input_frames + self->job->tail_frames;
    tail->sound_end = tail->cap_end - (tail->gap_frames ? self->plan->unknown_tail_frames : 0);
    self->end_frame =
        tail->cap_end + (tail->is_cap ? tail->gap_frames : 0) + self->plan->latency_frames;
}

/* Pads the input with silence once it has ended, and returns how many frames to process. */
static size_t complete_span(pipeline *self, wfx_bus in)
{
    const bool ended = self->end_frame != WFX_UNKNOWN_FRAMES;
    const size_t got = ended ? 0 : self->read.frames;
    if (got == self->span_frames)
        return got;
    if (!ended)
        end_input(self, self->fed_frames + got);

    const uint64_t left =
        wfx_round_up(self->end_frame - self->fed_frames, self->plan->quantum_frames);
    const size_t frames = wfx_min(left, self->span_frames);
    wfx_bus_clear(wfx_bus_skip(in, got), frames - got);
    return frames;
}

static wfx_status deliver(pipeline *self, wfx_bus out, size_t frames, wfx_error *err)
{
    const wfx_status status =
        self->tail.gap_frames ? wfx_tail_pass(&self->tail, out, &frames, err) : WFX_OK;
    if (status == WFX_OK)
        begin(self, &self->write, out, frames);
    if (self->tail.ended)
        self->end_frame = self->fed_frames;
    return status;
}

/* On a progress bar, the loudness passes count as much as the chain. */
static bool counts_passes(const wfx_render_job *job)
{
    return job->target.has_ceiling && job->inputs.info.frames != WFX_UNKNOWN_FRAMES;
}

/* While one span is processed, the last is being written and the next read. */
static wfx_status step(pipeline *self, size_t turn, wfx_error *err)
{
    const size_t frames = complete_span(self, self->in[turn]);
    if (self->end_frame == WFX_UNKNOWN_FRAMES)
        begin(self, &self->read, self->in[turn ^ 1], self->span_frames);
    wfx_status status = wfx_checked(
        wfx_processor_process_bus(self->job->processor, self->in[turn], self->out[turn], frames),
        err);
    status = finish(self, &self->read, status, err);
    status = finish(self, &self->write, status, err);
    if (status != WFX_OK)
        return status;

    const uint64_t latency = self->plan->latency_frames;
    const uint64_t first = wfx_max(self->fed_frames, latency);
    const uint64_t end = wfx_min(self->fed_frames + frames, self->end_frame);
    if (first < end)
        status = deliver(self, wfx_bus_skip(self->out[turn], first - self->fed_frames), end - first,
                         err);
    self->fed_frames += frames;

    const uint64_t done = (wfx_max(end, latency) - latency) / (counts_passes(self->job) ? 2 : 1);
    if (self->job->progress && !self->job->progress(self->job->context, done))
        return wfx_fail(err, WFX_ERR_CANCELLED, "cancelled");
    return status;
}

static wfx_status run(pipeline *self, wfx_error *err)
{
    begin(self, &self->read, self->in[0], self->span_frames);
    wfx_status status = finish(self, &self->read, WFX_OK, err);
    for (size_t turn = 0; status == WFX_OK && self->fed_frames < self->end_frame; turn ^= 1)
        status = step(self, turn, err);
    status = finish(self, &self->write, status, err);
    if (status == WFX_OK && self->tail.gap_frames)
        status = wfx_tail_finish(&self->tail, err);
    if (status == WFX_OK) {
        const wfx_render_job *job = self->job;
        wfx_processor_finish(job->processor);
        wfx_tail_report(&self->tail, (double)job->tail_frames / job->inputs.info.rate_hz,
                        job->listener);
    }
    return status;
}

static bool report_passes(void *context, double share)
{
    const pipeline *self = context;
    const wfx_render_job *job = self->job;
    const double frames = (double)self->fed_frames * (counts_passes(job) ? (1 + share) / 2 : 1);
    return !job->progress || job->progress(job->context, (uint64_t)frames);
}

static wfx_status reach_target(pipeline *self, wfx_error *err)
{
    const wfx_render_job *job = self->job;
    const wfx_loudness_job passes = {.outputs = &job->outputs,
                                     .target = job->target,
                                     .shared = job->shared,
                                     .in_float64 = self->plan->backend == WFX_BACKEND_REFERENCE,
                                     .listener = job->listener,
                                     .progress = report_passes,
                                     .context = self};
    return wfx_loudness_deliver(&passes, job->results, err);
}

static wfx_status write_tail(void *outputs, wfx_bus bus, size_t frames, wfx_error *err)
{
    return wfx_outputs_write(outputs, bus, frames, err);
}

static wfx_status render_once(const wfx_render_job *job, wfx_error *err)
{
    const wfx_plan *plan = wfx_processor_plan(job->processor);
    const size_t block_samples =
        (size_t)plan->block_frames * (plan->all_inputs + plan->all_outputs);
    pipeline self = {
        .job = job,
        .plan = plan,
        .span_frames = wfx_divide_up(MIN_SPAN_SAMPLES, block_samples) * plan->block_frames,
        .read = {.loop = {run_read, &self.read, 1, .threads = plan->threads}, .render = job},
        .write = {.loop = {run_write, &self.write, 1, .threads = plan->threads}, .render = job},
        .end_frame = WFX_UNKNOWN_FRAMES,
        .tail = {write_tail, (void *)&job->outputs, .sound_end = WFX_UNKNOWN_FRAMES},
    };
    bool allocated = true;
    if (job->ends_with_sound && plan->unknown_tail_frames) {
        self.tail.gap_frames = plan->gap_frames;
        self.tail.is_cap = plan->tail_is_cap;
        self.tail.held = wfx_memory_bus(plan->domain, plan->all_outputs, self.tail.gap_frames);
        allocated = self.tail.held.f32 != NULL;
    }
    for (size_t i = 0; i < 2; i++) {
        self.in[i] = wfx_memory_bus(plan->domain, plan->all_inputs, self.span_frames);
        self.out[i] = wfx_memory_bus(plan->domain, plan->all_outputs, self.span_frames);
        allocated = allocated && self.in[i].f32 && self.out[i].f32;
    }

    const wfx_status status = allocated ? run(&self, err) : wfx_out_of_memory(err);
    for (size_t i = 0; i < 2; i++) {
        wfx_memory_release(self.in[i].f32);
        wfx_memory_release(self.out[i].f32);
    }
    wfx_memory_release(self.tail.held.f32);
    return status == WFX_OK && job->target.has_ceiling ? reach_target(&self, err) : status;
}

wfx_status wfx_render(const wfx_render_job *job, wfx_error *err)
{
    if (job->target.has_ceiling && job->inputs.info.rate_hz < WFX_MIN_LOUDNESS_RATE_HZ)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "loudness cannot be measured at %u Hz; add option 'rate=%d'",
                        job->inputs.info.rate_hz, WFX_MIN_LOUDNESS_RATE_HZ);
    wfx_outputs_begin(&job->outputs, wfx_inputs_can_rewind(&job->inputs));
    wfx_status status = render_once(job, err);
    if (!wfx_outputs_restart(&job->outputs) || status != WFX_ERR_CANCELLED)
        return status;
    status = wfx_inputs_rewind(&job->inputs, err);
    if (status == WFX_OK)
        status = wfx_checked(wfx_processor_reset(job->processor), err);
    return status == WFX_OK ? render_once(job, err) : status;
}

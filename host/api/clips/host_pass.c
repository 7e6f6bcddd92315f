#include "host/api/clips/host_pass.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/api/clips/results.h"
#include "host/base/clock.h"
#include "host/base/library.h"
#include "host/base/memory.h"
#include "host/base/tail.h"
#include "host/run/nan_guard.h"
#include "kernels/cpu/simd.h"

typedef struct lane {
    wfx_host_pass *pass;
    wfx_clip_processor own;
    bool has_clip;
    /* Frames count from the first that the processor is fed. */
    uint64_t in_frames, fed_frames, first_frame, end_frame;
    wfx_tail tail; /* with no gap and no memory, where the tail is known */
    uint64_t not_finite;
    wfx_status status;
    wfx_error err;
} lane;

struct wfx_host_pass {
    wfx_host_job job;
    wfx_results results;
    double deadline;
    atomic_size_t next_clip;
    atomic_bool failed;
    size_t lane_count;
    lane lanes[];
};

static wfx_status append(void *context, wfx_bus bus, size_t frames, wfx_error *err)
{
    const lane *self = context;
    return wfx_results_append(&self->pass->results, self->own.request.clip, bus, frames, err);
}

/* As in a render, a plugin runs a little beyond the cap on its tail, to find out whether the cap
 * cut any sound. */
static wfx_status watch_tail(lane *self, const wfx_plan *plan, wfx_error *err)
{
    self->tail.gap_frames = plan->gap_frames;
    self->tail.is_cap = plan->tail_is_cap;
    self->tail.sound_end -= plan->unknown_tail_frames;
    self->tail.held = wfx_memory_bus(plan->domain, plan->all_outputs, plan->gap_frames);
    self->end_frame += plan->tail_is_cap ? plan->gap_frames : 0;
    return self->tail.held.f32 ? WFX_OK : wfx_out_of_memory(err);
}

static wfx_status begin_clip(lane *self, size_t clip, wfx_error *err)
{
    const wfx_host_job *job = &self->pass->job;
    wfx_clip_extent *extent = job->extents ? &job->extents[clip] : NULL;
    wfx_clip_request request = job->request;
    request.clip = clip;
    request.frames = extent ? extent->frames : job->in.frames;
    const wfx_status status = wfx_clip_processor_open(&self->own, job->chain, request, err);
    if (status != WFX_OK)
        return status;

    const wfx_plan *plan = &self->own.processor->plan;
    const size_t outputs = self->pass->results.array.channels;
    if (outputs && plan->all_outputs != outputs)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "has %u outputs, and clip 0 has %zu; put it in a batch of its own",
                        plan->all_outputs, outputs);
    if (extent)
        extent->latency_frames = wfx_min(extent->latency_frames, plan->latency_frames);
    const uint64_t frames = request.frames + wfx_clip_processor_tail(&self->own);
    self->has_clip = true;
    self->in_frames = wfx_min(request.frames, job->in.frames);
    self->fed_frames = self->not_finite = 0;
    self->first_frame = plan->latency_frames - (extent ? extent->latency_frames : 0);
    self->end_frame = self->first_frame + frames;
    self->tail = (wfx_tail){append, self, .sound_end = frames, .cap_end = frames};
    const bool ends_with_sound =
        plan->unknown_tail_frames && !extent && wfx_clip_chain_has_full_tail(job->chain);
    return ends_with_sound ? watch_tail(self, plan, err) : WFX_OK;
}

static void gather(wfx_bus to, size_t channel, const float *from, ptrdiff_t step, size_t frames)
{
    if (to.domain == WFX_DOMAIN_F64)
        for (size_t i = 0; i < frames; i++)
            wfx_bus_f64(to, channel)[i] = from[(ptrdiff_t)i * step];
    else if (step == 1)
        memcpy(wfx_bus_f32(to, channel), from, frames * sizeof *from);
    else
        for (size_t i = 0; i < frames; i++)
            wfx_bus_f32(to, channel)[i] = from[(ptrdiff_t)i * step];
}

/* The caller's own memory if a processor can take that, and otherwise a copy of these frames. */
static wfx_bus next_input(lane *self, size_t frames)
{
    const wfx_array *in = &self->pass->job.in;
    const wfx_bus copy = self->own.processor->in;
    const size_t left = self->in_frames - wfx_min(self->fed_frames, self->in_frames);
    const size_t got = wfx_min(frames, left);
    if (got > 0) {
        float *first = in->data + wfx_array_place(in, self->own.request.clip, 0) +
                       (ptrdiff_t)self->fed_frames * in->frame_stride;
        const wfx_bus own = {WFX_DOMAIN_F32, copy.channels, 0,
                             copy.channels > 1 ? (size_t)in->channel_stride : frames, .f32 = first};
        if (got == frames && copy.domain == WFX_DOMAIN_F32 && in->frame_stride == 1 &&
            (copy.channels == 1 || in->channel_stride >= (ptrdiff_t)frames) &&
            wfx_bus_is_finite(WFX_SIMD_PICK(wfx_mix), own, frames))
            return own;
        for (size_t channel = 0; channel < copy.channels; channel++)
            gather(copy, channel, first + wfx_array_place(in, 0, channel), in->frame_stride, got);
        self->not_finite += wfx_bus_silence_non_finite(copy, got);
    }
    wfx_bus_clear(wfx_bus_skip(copy, got), frames - got);
    return copy;
}

static wfx_status feed(lane *self, wfx_error *err)
{
    wfx_processor *processor = self->own.processor;
    wfx_results *results = &self->pass->results;
    const wfx_plan *plan = &processor->plan;
    const uint64_t fed = self->fed_frames;
    const size_t frames =
        wfx_min(plan->block_frames, wfx_round_up(self->end_frame - fed, plan->quantum_frames));
    const uint64_t first = wfx_max(fed, self->first_frame);
    const uint64_t end = wfx_min(fed + frames, self->end_frame);

    const wfx_bus room = wfx_results_room(results, self->own.request.clip, frames);
    const bool in_place = room.f32 && plan->domain == WFX_DOMAIN_F32 && !self->tail.gap_frames &&
                          first == fed && end == fed + frames;
    wfx_bus out = in_place ? room : processor->out;
    wfx_status status = wfx_checked(
        wfx_processor_process_bus(processor, next_input(self, frames), out, frames), err);
    self->fed_frames += frames;
    if (status != WFX_OK || first >= end)
        return status;

    size_t count = end - first;
    out = wfx_bus_skip(out, first - fed);
    wfx_runner_silence_non_finite(&processor->runner, out, count);
    if (in_place) {
        results->clips[self->own.request.clip].frames += count;
        return WFX_OK;
    }
    if (self->tail.gap_frames)
        status = wfx_tail_pass(&self->tail, out, &count, err);
    return status == WFX_OK ? append(self, out, count, err) : status;
}

static wfx_status end_clip(lane *self, wfx_error *err)
{
    const wfx_listener listener = wfx_clip_processor_listener(&self->own);
    const wfx_status status = self->tail.gap_frames ? wfx_tail_finish(&self->tail, err) : WFX_OK;
    wfx_processor_finish(self->own.processor);
    wfx_tail_report(&self->tail,
                    (double)wfx_clip_processor_tail(&self->own) / self->own.chain->rate_hz,
                    listener);
    wfx_clip_chain_warn_non_finite(self->own.chain, self->own.request.clip, self->not_finite);
    wfx_memory_release(self->tail.held.f32);
    self->tail.held.f32 = NULL;
    self->has_clip = false;
    return status;
}

static void run_lane(void *context, size_t index, unsigned thread)
{
    (void)thread;
    wfx_host_pass *pass = context;
    lane *self = &pass->lanes[index];
    wfx_api_call call;
    wfx_api_call_begin(&call);
    do {
        size_t clip;
        if (self->has_clip && self->fed_frames < self->end_frame && !self->tail.ended)
            self->status = feed(self, &self->err);
        else if (self->has_clip)
            self->status = end_clip(self, &self->err);
        else if ((clip = pass->next_clip++) < pass->job.in.clips)
            self->status = begin_clip(self, clip, &self->err);
        else
            break;
        if (self->status != WFX_OK)
            pass->failed = true;
    } while (!pass->failed && wfx_seconds() < pass->deadline);
    wfx_api_call_end(&call, WFX_OK);
}

wfx_status wfx_host_pass_create(wfx_host_job job, wfx_host_pass **out, wfx_error *err)
{
    const size_t lanes = wfx_min(job.chain->threads, job.in.clips);
    wfx_host_pass *pass = *out = calloc(1, sizeof *pass + lanes * sizeof(lane));
    if (!pass)
        return wfx_out_of_memory(err);
    pass->job = job;
    pass->job.request.threads = job.chain->threads / (unsigned)lanes;
    pass->job.request.includes_tail = job.extents;
    pass->lane_count = lanes;
    pass->next_clip = 1;
    for (size_t i = 0; i < lanes; i++)
        pass->lanes[i].pass = pass;

    lane *first = pass->lanes;
    const wfx_status status = begin_clip(first, 0, err);
    if (status != WFX_OK)
        return wfx_clip_chain_prefix_error(job.chain, 0, status, err);
    return wfx_results_init(&pass->results, job.in.clips, first->own.processor->plan.all_outputs,
                            job.extents ? job.in.frames : first->tail.sound_end, err);
}

static void close_lanes(wfx_host_pass *pass, size_t kept)
{
    for (; pass->lane_count > kept; pass->lane_count--) {
        const lane *last = &pass->lanes[pass->lane_count - 1];
        wfx_processor_destroy(last->own.processor);
        wfx_memory_release(last->tail.held.f32);
    }
}

wfx_status wfx_host_pass_run(wfx_host_pass *pass, double deadline, wfx_array *result,
                             wfx_error *err)
{
    const wfx_clip_chain *chain = pass->job.chain;
    pass->deadline = deadline;
    wfx_scheduler_run(chain->context->scheduler,
                      (wfx_loop){run_lane, pass, pass->lane_count, .threads = chain->threads});

    const lane *failed = NULL;
    bool is_done = pass->next_clip >= pass->job.in.clips;
    for (const lane *each = pass->lanes; each < pass->lanes + pass->lane_count; each++) {
        is_done = is_done && !each->has_clip;
        if (each->status != WFX_OK &&
            (!failed || each->own.request.clip < failed->own.request.clip))
            failed = each;
    }
    if (failed) {
        *err = failed->err;
        return wfx_clip_chain_prefix_error(chain, failed->own.request.clip, failed->status, err);
    }
    if (!is_done)
        return WFX_OK;

    close_lanes(pass, 1);
    const wfx_status status = wfx_results_finish(&pass->results, err);
    if (status == WFX_OK) {
        *result = pass->results.array;
        pass->results.array.data = NULL;
    }
    wfx_results_release(&pass->results);
    return status;
}

void wfx_host_pass_destroy(wfx_host_pass *pass)
{
    if (!pass)
        return;
    close_lanes(pass, 0);
    wfx_results_release(&pass->results);
    free(pass);
}

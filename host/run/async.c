#include "host/run/async.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/run/async_work.h"
#include "host/run/mixer.h"

/* How long input waits for a worker beyond its deadline. */
enum { QUEUE_MS = 250 };

static wfx_status start(wfx_node *node, wfx_error *err)
{
    wfx_async *self = (wfx_async *)node;
    if (!wfx_concealer_init(&self->concealer, node->outputs, node->site.rate_hz, self->is_part))
        return wfx_out_of_memory(err);
    return wfx_async_start_work(self, err);
}

static size_t left_in_block(const wfx_async *self, uint64_t position)
{
    return self->block_frames - position % self->block_frames;
}

/* After a restart the input fades in, or the effect would hear it begin with a click. */
static void write_input(wfx_async *self, const wfx_call *call)
{
    const wfx_bus in = wfx_bus_slice(call->in, self->first_input, self->node.inputs);
    const uint64_t position = self->written;
    const bool fading = self->has_restarted && position < self->concealer.fade_frames;
    if (position == 0)
        self->origin = call->clock;
    /* An idle worker needs nothing in the ring, so its first block, which is in the cache, is used
     * again. */
    if (position == self->done)
        self->in_ring_start = position;
    if (self->latency != call->latency || self->onset != call->onset) {
        self->latency = call->latency;
        self->onset = call->onset;
    }
    for (size_t done = 0, count; done < call->frames; done += count) {
        const wfx_bus ring = wfx_async_ring(self, WFX_IN_RING, position + done);
        count = wfx_min(call->frames - done, left_in_block(self, position + done));
        wfx_bus_copy(&self->node.runtime->services.host, ring, wfx_bus_skip(in, done), count);
        for (size_t channel = 0; fading && channel < ring.channels; channel++)
            for (size_t i = 0; i < count; i++)
                wfx_bus_f32(ring, channel)[i] *=
                    wfx_concealer_rise(&self->concealer, position + done + i);
    }
    /* Release ordering is enough, and a full fence would wait for the ring's cache misses. */
    atomic_store_explicit(&self->written, position + call->frames, memory_order_release);
}

/* The first slack_frames have no sound yet, and read silence from the end of the ring. */
static void read_output(wfx_async *self, wfx_bus out, size_t frames)
{
    const wfx_runtime *runtime = self->node.runtime;
    const uint64_t position = self->written - frames;
    size_t done = 0;
    bool is_finite = runtime->live;
    if (self->has_restarted && position < self->slack_frames) {
        done = wfx_min(frames, self->slack_frames - position);
        wfx_concealer_miss(&self->concealer, out, done);
        is_finite = false;
    }
    for (size_t count; done < frames; done += count) {
        const uint64_t at = position + done + self->ring_frames[WFX_OUT_RING] - self->slack_frames;
        const wfx_bus ring = wfx_async_ring(self, WFX_OUT_RING, at);
        count = wfx_min(frames - done, left_in_block(self, at));
        if (runtime->live)
            is_finite &= wfx_concealer_play(&self->concealer, wfx_bus_skip(out, done), ring, count);
        else
            wfx_bus_copy(&runtime->services.host, wfx_bus_skip(out, done), ring, count);
    }
    self->node.is_finite = is_finite;
}

static void wake_worker(wfx_async *self, uint64_t blocks)
{
    for (; self->in_callback && blocks > 0; blocks--)
        self->job.begin(&self->job);
    if (blocks > 0)
        wfx_scheduler_wake(self->scheduler);
}

/* The worker may have muted the stage just now. */
static void request_clear(wfx_async *self)
{
    if (atomic_compare_exchange_strong(&self->state, &(wfx_async_state){WFX_RUNNING}, WFX_CLEARING))
        wake_worker(self, 1);
}

static void feed(wfx_async *self, const wfx_call *call)
{
    const uint64_t position = self->written, end = position + call->frames;
    if (end - self->done > self->ring_frames[WFX_IN_RING]) {
        request_clear(self);
        return;
    }
    write_input(self, call);
    wake_worker(self, end / self->block_frames - position / self->block_frames);
}

static bool is_on_time(const wfx_async *self)
{
    return self->done + self->slack_frames >= self->written;
}

static void restart_if_cleared(wfx_async *self)
{
    if (self->state != WFX_CLEARED)
        return;
    self->has_restarted = true;
    self->written = 0;
    self->done = 0;
    self->state = WFX_RUNNING;
}

static void process_live(wfx_async *self, const wfx_call *call)
{
    wfx_runtime *runtime = self->node.runtime;
    const wfx_bus out = wfx_bus_slice(call->out, self->first_output, self->node.outputs);
    while (runtime->sync && self->state == WFX_CLEARING)
        sem_wait(&self->progress);
    restart_if_cleared(self);
    if (self->state == WFX_RUNNING)
        feed(self, call);
    while (runtime->sync && self->state == WFX_RUNNING && !is_on_time(self))
        sem_wait(&self->progress);

    const wfx_async_state state = self->state;
    if (state == WFX_RUNNING && is_on_time(self)) {
        read_output(self, out, call->frames);
        return;
    }
    wfx_concealer_miss(&self->concealer, out, call->frames);
    self->node.is_finite = false;
    *(state == WFX_MUTED ? &runtime->muted : &runtime->late) = true;
}

static wfx_status process(wfx_node *node, const wfx_call *call)
{
    wfx_async *self = (wfx_async *)node;
    if (node->runtime->live) {
        process_live(self, call);
        return WFX_OK;
    }
    write_input(self, call);
    const wfx_status status = wfx_async_work_now(self, call->err);
    if (status == WFX_OK)
        read_output(self, call->out, call->frames);
    return status;
}

static wfx_status reset(wfx_node *node, const wfx_call *call)
{
    wfx_async *self = (wfx_async *)node;
    if (node->runtime->live) {
        memset(self->concealer.channels, 0, node->outputs * sizeof *self->concealer.channels);
        request_clear(self);
        node->runtime->restarted = true;
        return WFX_OK;
    }
    const wfx_status status = wfx_async_clear_work(self, call->err);
    self->written = self->done = 0;
    return status == WFX_OK ? wfx_node_clear_bus(node, WFX_OUT_RING, call) : status;
}

static void stop(wfx_node *node)
{
    wfx_async *self = (wfx_async *)node;
    wfx_async_stop_work(self);
    free(self->concealer.channels);
    sem_destroy(&self->progress);
}

static const wfx_node_class class = {start, process, stop, .reset = reset};

static void reserve_ring(wfx_async *self, size_t ring, uint32_t channels, size_t least_frames)
{
    const uint32_t blocks = (uint32_t)wfx_divide_up(least_frames, self->block_frames);
    self->ring_frames[ring] = (size_t)blocks * self->block_frames;
    wfx_node_reserve(&self->node, ring, WFX_DOMAIN_F32, blocks * channels, self->block_frames);
}

static void reserve_transfers(wfx_async *self, wfx_backend backend)
{
    wfx_node *node = &self->node;
    node->pins_for = backend;
    for (size_t i = 0; i < 2 * self->transfer_count; i++)
        wfx_node_reserve(node, WFX_TRANSFER_BUSES + i, WFX_DOMAIN_GPU,
                         i % 2 ? node->outputs : node->inputs, self->block_frames);
    node->cost.transfer_bytes = (double)(node->inputs + node->outputs) * sizeof(float);
    node->cost.gpu_trips = 1.0 / self->block_frames;
    node->cost.gpu_visits = 1;
}

wfx_node *wfx_async_node(wfx_site site, wfx_async_request request, wfx_node *work, bool owns)
{
    wfx_async *self = work ? wfx_node_create(sizeof *self, &class, site, owns ? work : NULL) : NULL;
    if (!self)
        return NULL;
    self->block_frames = work->site.max_frames;
    self->slack_frames = request.slack_frames;
    self->first_input = request.first_input;
    self->first_output = request.first_output;
    self->in_callback = request.in_callback;
    self->is_part = request.is_part;
    self->work = work;
    self->transfer_count = request.callback_frames ? 1 : WFX_MAX_TRANSFERS;
    sem_init(&self->progress, 0, 0);

    wfx_node *node = &self->node;
    node->inputs = work->inputs;
    node->outputs = work->outputs;
    node->cost = work->cost;
    const size_t frames = request.slack_frames + wfx_max(site.max_frames, request.callback_frames);
    reserve_ring(self, WFX_IN_RING, node->inputs,
                 frames + (request.in_callback ? 0 : site.rate_hz * QUEUE_MS / 1000));
    reserve_ring(self, WFX_OUT_RING, node->outputs, frames);
    if (wfx_backend_is_gpu(work->site.backend))
        reserve_transfers(self, work->site.backend);
    node->cost.worker_seconds = request.in_callback ? 0 : work->cost.cpu_seconds;
    return node;
}

wfx_node *wfx_async_within(wfx_node *node)
{
    return node->class == &class ? node : node->child;
}

void wfx_async_set_work(wfx_node *stage, wfx_node *work)
{
    ((wfx_async *)stage)->work = work;
}

bool wfx_async_uses(const wfx_node *stage, const wfx_node *work)
{
    const wfx_async *self = (const wfx_async *)stage;
    return self->work == work || self->in_use[0] == work || self->in_use[1] == work;
}

int64_t wfx_async_clock(const wfx_node *stage)
{
    const wfx_async *self = (const wfx_async *)stage;
    const int64_t origin = self->origin;
    return origin + (int64_t)self->done;
}

uint64_t wfx_async_backlog(const wfx_node *node)
{
    const wfx_async *self = (const wfx_async *)node;
    if (node->class == &class)
        return self->scheduler && (isfinite(self->job.due_seconds(&self->job)) || self->job.taken);
    uint64_t count = 0;
    for (const wfx_node *child = node->child; child; child = child->next)
        count += wfx_async_backlog(child);
    return count;
}

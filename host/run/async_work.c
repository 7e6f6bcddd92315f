#include "host/run/async_work.h"

#include <math.h>

enum { WARM_UP_BLOCKS = 2 };

static wfx_async *stage_of(const wfx_job *job)
{
    return (wfx_async *)((const char *)job - offsetof(wfx_async, job));
}

static size_t turn_at(const wfx_async *self, uint64_t position)
{
    return self->transfer_count > 1 ? position / self->block_frames % WFX_MAX_TRANSFERS : 0;
}

/* A hazard pointer: the control thread frees a replaced schedule unless it is in `in_use`. */
static wfx_node *take_work(wfx_async *self, size_t turn)
{
    wfx_node *work;
    do
        self->in_use[turn] = work = self->work;
    while (work != self->work);
    return work;
}

/* On the CPU, the block is done when this returns. */
static wfx_status send_block(wfx_async *self, bool warming, wfx_error *err)
{
    const size_t turn = turn_at(self, self->sent);
    wfx_node *work = take_work(self, turn);
    const wfx_call call = {.in = wfx_async_ring(self, WFX_IN_RING, self->sent),
                           .out = wfx_async_ring(self, WFX_OUT_RING, self->sent),
                           .frames = self->block_frames,
                           .clock = self->origin + (int64_t)self->sent,
                           .latency = self->latency,
                           .onset = self->onset,
                           .warming = warming,
                           .device = self->device,
                           .err = err};
    self->sent += self->block_frames;
    return self->device ? wfx_gpu_transfer_send(&self->transfers[turn], work, call)
                        : wfx_node_process(work, &call);
}

static wfx_status receive_block(wfx_async *self, wfx_error *err)
{
    const size_t turn = turn_at(self, self->done);
    const wfx_status status =
        self->device ? wfx_gpu_transfer_wait(&self->transfers[turn], err) : WFX_OK;
    self->in_use[turn] = NULL;
    if (status == WFX_OK)
        self->done += self->block_frames;
    return status;
}

wfx_status wfx_async_work_now(wfx_async *self, wfx_error *err)
{
    wfx_status status = WFX_OK;
    while (status == WFX_OK && self->sent + self->block_frames <= self->written) {
        status = send_block(self, false, err);
        if (status == WFX_OK && self->done + self->block_frames < self->sent)
            status = receive_block(self, err);
    }
    return status;
}

wfx_status wfx_async_clear_work(wfx_async *self, wfx_error *err)
{
    wfx_status status = WFX_OK;
    while (status == WFX_OK && self->done < self->sent)
        status = receive_block(self, err);
    self->sent = 0;
    if (status == WFX_OK)
        status =
            wfx_node_reset(take_work(self, 0), &(wfx_call){.device = self->device, .err = err});
    if (status == WFX_OK && self->device)
        status = self->device->finish(self->device, err);
    self->in_use[0] = NULL;
    return status;
}

static double due_seconds(const wfx_job *job)
{
    const wfx_async *self = stage_of(job);
    const wfx_async_state state = self->state;
    const uint64_t done = self->done, written = self->written;
    if (state != WFX_CLEARING && (state != WFX_RUNNING || done + self->block_frames > written))
        return INFINITY;
    return ((double)(done + self->slack_frames) - (double)written) / self->node.site.rate_hz;
}

/* Only a GPU fails. Its errors are sticky, so each of its stages is muted when its turn comes,
 * until the control thread has planned again. */
static void end_job(wfx_async *self, wfx_status status, const wfx_error *cause)
{
    wfx_runtime *runtime = self->node.runtime;
    const wfx_backend backend = self->node.pins_for;
    if (status != WFX_OK && !atomic_exchange(&runtime->has_cause[backend], true)) {
        runtime->causes[backend] = *cause;
        runtime->lost[backend] = true;
    }
    if (status != WFX_OK) {
        self->in_use[0] = NULL;
        self->state = WFX_MUTED;
    }
    if (runtime->sync && !self->in_callback)
        sem_post(&self->progress);
}

static void finish(wfx_job *job)
{
    wfx_error err;
    end_job(stage_of(job), receive_block(stage_of(job), &err), &err);
}

static bool begin(wfx_job *job)
{
    wfx_async *self = stage_of(job);
    wfx_error err;
    wfx_status status = WFX_ERR_DEVICE;
    if (self->node.runtime->has_cause[self->node.pins_for]) {
        wfx_error_set(&err, "it has failed");
    } else if (self->state == WFX_CLEARING) {
        status = wfx_async_clear_work(self, &err);
        if (status == WFX_OK)
            self->state = WFX_CLEARED;
    } else {
        status = send_block(self, false, &err);
        if (status == WFX_OK && self->device)
            return true;
        if (status == WFX_OK)
            status = receive_block(self, &err);
    }
    end_job(self, status, &err);
    return false;
}

/* Drivers load kernels and build graphs on first use, and memory is mapped on first touch. Even
 * silence advances an effect's modulation, so the work is reset afterwards. */
static wfx_status warm_up(wfx_async *self, wfx_error *err)
{
    wfx_status status = WFX_OK;
    const bool had_deadline = wfx_has_deadline;
    wfx_has_deadline = true;
    for (int i = 0; i < WARM_UP_BLOCKS && status == WFX_OK; i++) {
        status = send_block(self, true, err);
        if (status == WFX_OK)
            status = receive_block(self, err);
    }
    wfx_has_deadline = had_deadline;
    if (status == WFX_OK)
        status = wfx_async_clear_work(self, err);
    self->done = 0;
    return status;
}

wfx_status wfx_async_start_work(wfx_async *self, wfx_error *err)
{
    const wfx_runtime *runtime = self->node.runtime;
    wfx_device *set_up = wfx_node_device(&self->node);
    self->job = (wfx_job){due_seconds, begin, .finish = finish};
    wfx_status status = set_up ? set_up->finish(set_up, err) : WFX_OK;
    if (status == WFX_OK && set_up)
        status = set_up->open_beside(set_up, &self->device, err);
    for (size_t i = 0; set_up && i < self->transfer_count && status == WFX_OK; i++)
        status = wfx_gpu_transfer_start(&self->transfers[i], self->device,
                                        &self->node.buses[WFX_TRANSFER_BUSES + 2 * i],
                                        runtime->live ? &self->node.buses[WFX_IN_RING] : NULL, err);
    if (status == WFX_OK && runtime->live)
        status = warm_up(self, err);
    if (status != WFX_OK || self->in_callback)
        return status;

    /* A GPU has one worker, which is enough to keep it busy. */
    if (self->device)
        self->device->has_own_thread = true;
    self->scheduler = set_up ? runtime->gpus[self->node.pins_for].shared->scheduler
                             : runtime->services.context->scheduler;
    return wfx_scheduler_add(self->scheduler, &self->job,
                             set_up ? 1 : wfx_worker_count(runtime->services.host.threads),
                             runtime->priority, err);
}

void wfx_async_stop_work(wfx_async *self)
{
    if (self->scheduler)
        wfx_scheduler_remove(self->scheduler, &self->job);
    if (self->device)
        self->device->has_own_thread = false;
    for (size_t i = 0; i < self->transfer_count; i++)
        wfx_gpu_transfer_stop(&self->transfers[i]);
    wfx_device_close(self->device);
}

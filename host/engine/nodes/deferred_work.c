#include "host/engine/nodes/deferred.h"

#include <string.h>

enum { WARM_UP_BLOCKS = 2 };

static wfx_deferred *stage_of(const wfx_duty *duty)
{
    return (wfx_deferred *)((const char *)duty - offsetof(wfx_deferred, duty));
}

static bool is_on_device(const wfx_deferred *self)
{
    return wfx_backend_is_gpu(self->work->site.backend);
}

static wfx_bus next_input(const wfx_deferred *self)
{
    return wfx_deferred_ring(self, WFX_IN_RING, self->done);
}

static wfx_bus next_output(const wfx_deferred *self)
{
    return wfx_deferred_ring(self, WFX_OUT_RING, self->done);
}

static uint64_t due_frame(const wfx_duty *duty)
{
    const wfx_deferred *self = stage_of(duty);
    const wfx_deferred_state state = self->state;
    const uint64_t done = self->done;
    const bool has_work = state == WFX_OVERRUN ||
                          (state == WFX_RUNNING && done + self->block_frames <= self->written);
    return has_work ? self->origin_frame + done + self->slack_frames : WFX_NOT_DUE;
}

static void wake_callback(wfx_deferred *self)
{
    if (self->node.runtime->sync && !self->in_callback)
        sem_post(&self->progress);
}

static void publish_block(wfx_deferred *self)
{
    self->done += self->block_frames;
    wake_callback(self);
}

static void let_go(wfx_deferred *self, wfx_deferred_state state)
{
    self->state = state;
    wake_callback(self);
}

/* A device's errors are sticky, so each of its stages moves to the CPU when its turn comes. */
static void leave_device(wfx_deferred *self, const wfx_error *cause)
{
    wfx_runtime *runtime = self->node.runtime;
    runtime->devices_lost[self->work->site.backend] = true;
    const bool first = cause && !atomic_exchange(&runtime->health.cause_taken, true);
    if (first)
        runtime->health.cause = *cause;

    wfx_error err;
    self->work = self->spare;
    const bool covered =
        runtime->cpu_can_cover && wfx_node_start(self->spare, runtime, &err) == WFX_OK;
    if (first || (!covered && runtime->health.loss != WFX_LOSS_NONE))
        runtime->health.loss = covered ? WFX_LOSS_COVERED : WFX_LOSS_MUTED;
    let_go(self, covered ? WFX_CLEARED : WFX_MUTED);
}

/* Of the two paths, only the device's can fail. */
static bool begin(wfx_duty *duty)
{
    wfx_deferred *self = stage_of(duty);
    wfx_error err;
    if (is_on_device(self) && self->node.runtime->devices_lost[self->work->site.backend]) {
        leave_device(self, NULL);
    } else if (self->state == WFX_OVERRUN) {
        if (self->work->class->reset(self->work, &err) == WFX_OK)
            let_go(self, WFX_CLEARED);
        else
            leave_device(self, &err);
    } else if (!is_on_device(self)) {
        wfx_node_process(self->work, next_input(self), next_output(self), self->block_frames, &err);
        publish_block(self);
    } else if (wfx_gpu_transfer_send(&self->transfer, next_input(self), next_output(self), &err) ==
               WFX_OK) {
        return true;
    } else {
        leave_device(self, &err);
    }
    return false;
}

static void finish(wfx_duty *duty)
{
    wfx_deferred *self = stage_of(duty);
    wfx_error err;
    if (wfx_gpu_transfer_wait(&self->transfer, &err) == WFX_OK)
        publish_block(self);
    else
        leave_device(self, &err);
}

/* Drivers load kernels and build graphs on first use, and memory is mapped on first touch. */
static wfx_status warm_up(wfx_deferred *self, wfx_error *err)
{
    for (size_t ring = WFX_IN_RING; ring <= WFX_OUT_RING; ring++) {
        const wfx_bus bus = self->node.buses[ring];
        memset(bus.f32, 0, bus.channels * bus.stride * sizeof(float));
    }
    wfx_status status = WFX_OK;
    for (int i = 0; i < WARM_UP_BLOCKS && status == WFX_OK; i++) {
        status = is_on_device(self) ? wfx_gpu_transfer_send(&self->transfer, next_input(self),
                                                            next_output(self), err)
                                    : wfx_node_process(self->work, next_input(self),
                                                       next_output(self), self->block_frames, err);
        if (status == WFX_OK && is_on_device(self))
            status = wfx_gpu_transfer_wait(&self->transfer, err);
    }
    /* Even silence has moved an effect's modulation on. */
    return status == WFX_OK ? self->work->class->reset(self->work, err) : status;
}

wfx_status wfx_deferred_start_work(wfx_deferred *self, wfx_error *err)
{
    self->duty.due_frame = due_frame;
    self->duty.begin = begin;
    self->duty.finish = finish;
    if (!self->in_callback)
        wfx_crew_assign(self->node.runtime->crews[self->work->site.backend], &self->duty);

    const wfx_status status =
        is_on_device(self) ? wfx_gpu_transfer_start(&self->transfer, &self->node,
                                                    WFX_TRANSFER_BUSES, self->work, false, err)
                           : WFX_OK;
    return status == WFX_OK ? warm_up(self, err) : status;
}

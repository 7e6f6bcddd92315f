#include "host/engine/nodes/deferred.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/engine/nodes/nodes.h"

/* How long input waits for a worker beyond its deadline. */
enum { QUEUE_MS = 250 };

static wfx_status start(wfx_node *node, wfx_error *err)
{
    wfx_deferred *self = (wfx_deferred *)node;
    if (!wfx_concealer_init(&self->concealer, node->outputs, node->runtime->rate_hz))
        return wfx_out_of_memory(err);
    return wfx_deferred_start_work(self, err);
}

static size_t left_in_block(const wfx_deferred *self, uint64_t position)
{
    return self->block_frames - position % self->block_frames;
}

/* After a restart the input fades in, or the effect would hear it begin with a click. */
static void write_input(wfx_deferred *self, wfx_bus in, uint64_t position, size_t frames)
{
    const bool fading = position < self->concealer.fade_frames && self->origin_frame > 0;
    for (size_t done = 0, count; done < frames; done += count) {
        const wfx_bus ring = wfx_deferred_ring(self, WFX_IN_RING, position + done);
        count = wfx_min(frames - done, left_in_block(self, position + done));
        for (size_t channel = 0; channel < self->node.inputs; channel++) {
            float *to = wfx_bus_f32(ring, channel);
            memcpy(to, wfx_bus_f32(in, self->first_input + channel) + done, count * sizeof *to);
            for (size_t i = 0; fading && i < count; i++)
                to[i] *= wfx_concealer_rise(&self->concealer, position + done + i);
        }
    }
}

static void summon_worker(wfx_deferred *self, uint64_t blocks)
{
    wfx_runtime *runtime = self->node.runtime;
    for (; self->in_callback && blocks > 0; blocks--)
        self->duty.begin(&self->duty);
    if (blocks > 0)
        wfx_crew_call(runtime->crews[self->node.child->site.backend]);
}

static void feed(wfx_deferred *self, wfx_bus in, uint32_t frames)
{
    const uint64_t position = self->written;
    if (position + frames - self->done > self->ring_frames[WFX_IN_RING]) {
        /* The worker may have cleared the stage just now, for reasons of its own. */
        atomic_compare_exchange_strong(&self->state, &(wfx_deferred_state){WFX_RUNNING},
                                       WFX_OVERRUN);
        summon_worker(self, 1);
        return;
    }
    write_input(self, in, position, frames);
    self->written = position + frames;
    summon_worker(self, (position + frames) / self->block_frames - position / self->block_frames);
}

static bool is_on_time(const wfx_deferred *self)
{
    return self->done + self->slack_frames >= self->written;
}

/* The first slack_frames have no sound yet, and read silence from the end of the ring. */
static void play(wfx_deferred *self, wfx_bus out, size_t frames)
{
    const uint64_t position = self->written - frames;
    size_t done = 0;
    if (position < self->slack_frames && self->origin_frame > 0) {
        done = wfx_min(frames, self->slack_frames - position);
        wfx_concealer_miss(&self->concealer, out, done);
    }
    for (size_t count; done < frames; done += count) {
        const uint64_t at = position + done + self->ring_frames[WFX_OUT_RING] - self->slack_frames;
        count = wfx_min(frames - done, left_in_block(self, at));
        wfx_concealer_play(&self->concealer, wfx_bus_skip(out, done),
                           wfx_deferred_ring(self, WFX_OUT_RING, at), count);
    }
}

static void restart(wfx_deferred *self)
{
    if (self->work == self->spare)
        self->first_out_block = self->ring_frames[WFX_OUT_RING] / self->block_frames;
    self->origin_frame = self->chain_frame;
    self->written = 0;
    self->done = 0;
    self->state = WFX_RUNNING;
}

/* Unlike other nodes it adds to `out`, and takes its own channels from the whole effect's buses. */
static wfx_status process(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    wfx_deferred *self = (wfx_deferred *)node;
    out.offset += self->first_output * out.stride;
    out.channels = node->outputs;
    self->chain_frame += frames;

    if (self->state == WFX_RUNNING)
        feed(self, in, frames);
    while (node->runtime->sync && self->state == WFX_RUNNING && !is_on_time(self))
        sem_wait(&self->progress);

    const wfx_deferred_state state = self->state;
    if (state == WFX_RUNNING && is_on_time(self)) {
        play(self, out, frames);
        return WFX_OK;
    }
    wfx_concealer_miss(&self->concealer, out, frames);
    if (state != WFX_MUTED)
        node->runtime->health.late = true;
    if (state == WFX_CLEARED)
        restart(self);
    return WFX_OK;
}

static void stop(wfx_node *node)
{
    wfx_deferred *self = (wfx_deferred *)node;
    wfx_gpu_transfer_stop(&self->transfer);
    wfx_node_destroy(self->spare);
    free(self->concealer.channels);
    sem_destroy(&self->progress);
}

static void reserve_ring(wfx_deferred *self, size_t ring, uint32_t channels, size_t least_frames)
{
    const uint32_t blocks = (uint32_t)wfx_divide_up(least_frames, self->block_frames);
    self->ring_frames[ring] = (size_t)blocks * self->block_frames;
    const uint32_t rings = ring == WFX_OUT_RING && self->spare ? 2 : 1;
    wfx_node_reserve(&self->node, ring, WFX_DOMAIN_F32, rings * blocks * channels,
                     self->block_frames);
}

wfx_node *wfx_deferred_node(wfx_site site, const wfx_part *part, uint32_t slack_frames,
                            uint32_t rate_hz, wfx_node *child, wfx_node *spare)
{
    static const wfx_node_class class = {.start = start, .process = process, .stop = stop};
    wfx_deferred *self = child ? wfx_node_create(sizeof *self, &class, site, child) : NULL;
    if (!self) {
        wfx_node_destroy(spare);
        return NULL;
    }
    self->block_frames = part->block_frames;
    const size_t queue_frames = part->deferred ? rate_hz * QUEUE_MS / 1000 : 0;
    self->slack_frames = slack_frames;
    self->first_input = part->first_input;
    self->first_output = part->first_output;
    self->in_callback = !part->deferred;
    self->work = child;
    self->spare = spare;
    sem_init(&self->progress, 0, 0);

    wfx_node *node = &self->node;
    reserve_ring(self, WFX_IN_RING, node->inputs, slack_frames + site.max_frames + queue_frames);
    reserve_ring(self, WFX_OUT_RING, node->outputs, slack_frames + site.max_frames);
    node->pins_buses = wfx_backend_is_gpu(child->site.backend);
    if (node->pins_buses)
        wfx_gpu_transfer_reserve(node, WFX_TRANSFER_BUSES, child);
    node->cost.worker_seconds = part->deferred ? child->cost.cpu_seconds : 0;
    node->cost.spare_seconds = spare ? spare->cost.cpu_seconds : 0;
    return node;
}

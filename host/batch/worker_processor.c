#include "host/batch/worker_processor.h"

#include <string.h>

#include "host/base/library.h"
#include "host/base/memory.h"

/* Gives up the processor's claim, and returns it. */
static wfx_processor *detach(wfx_worker_processor *self)
{
    wfx_processor *old = self->processor;
    if (old)
        wfx_batch_gpus_unclaim(&self->run->gpus, self->worker, wfx_processor_plan(old));
    self->processor = NULL;
    return old;
}

void wfx_worker_processor_drop(wfx_worker_processor *self)
{
    const wfx_plan claimed = self->processor ? *wfx_processor_plan(self->processor) : (wfx_plan){0};
    wfx_processor_destroy(self->processor);
    wfx_batch_gpus_unclaim(&self->run->gpus, self->worker, &claimed);
    self->processor = NULL;
}

static bool suits(const wfx_worker_processor *self, const wfx_item *item, const wfx_plan *plan)
{
    const wfx_item *last = &self->planned_for;
    const wfx_plan *had = wfx_processor_plan(self->processor);
    if (!had || self->may_have_failed || last->variant != item->variant ||
        last->stream.rate_hz != item->stream.rate_hz ||
        last->stream.channels != item->stream.channels ||
        memcmp(&last->layout, &item->layout, sizeof item->layout) != 0)
        return false;
    for (size_t i = 0; i < plan->placement_count; i++)
        if (had->placements[i].partition_frames != plan->placements[i].partition_frames)
            return false;
    return had->threads == plan->threads && had->block_frames == plan->block_frames &&
           had->quantum_frames == plan->quantum_frames &&
           had->latency_frames == plan->latency_frames;
}

/* Keeping the old processor until the next has started lets that reuse its IR spectra. Every job
 * must then have memory for two processors. */
static bool is_worth_keeping(const wfx_worker_processor *self, const wfx_item *item)
{
    const wfx_plan *plan = wfx_processor_plan(self->processor);
    return plan && self->planned_for.variant != item->variant &&
           !memcmp(&self->planned_for.variant->print.files, &item->variant->print.files,
                   sizeof(wfx_digest)) &&
           !*plan->device && 2 * plan->host_bytes * self->run->jobs <= wfx_memory_limit() / 2;
}

wfx_status wfx_worker_processor_ready(wfx_worker_processor *self, const wfx_item *item,
                                      wfx_processor *next, wfx_error *err)
{
    wfx_batch_run *run = self->run;
    wfx_status status;
    if (suits(self, item, wfx_processor_plan(next))) {
        wfx_processor_destroy(next);
        status = wfx_checked(wfx_processor_reset(self->processor), err);
    } else {
        wfx_processor *old = is_worth_keeping(self, item) ? detach(self) : NULL;
        wfx_worker_processor_drop(self);
        wfx_batch_gpus_claim(&run->gpus, self->worker, wfx_processor_plan(next));
        self->processor = next;
        self->may_have_failed = false;
        self->planned_for = *item;
        status = wfx_checked(wfx_processor_start(next), err);
        wfx_processor_destroy(old);
    }
    if (status != WFX_OK)
        wfx_worker_processor_drop(self);
    return status;
}

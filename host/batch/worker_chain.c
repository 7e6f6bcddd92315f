/* A worker plans each file as `render` would, so that the bytes are the same, and keeps its started
 * chain for as long as the plan comes out alike. Items arrive in an order that makes that long. */
#include "host/base/memory.h"
#include "host/batch/worker_state.h"

static void begin_set_up(const wfx_worker *self)
{
    pthread_mutex_lock(&self->kit->lock);
    for (size_t i = 0; i < WFX_BACKEND_COUNT; i++)
        if (self->devices[i])
            pthread_mutex_lock(&self->devices[i]->turn);
}

static void end_set_up(const wfx_worker *self)
{
    for (size_t i = 0; i < WFX_BACKEND_COUNT; i++)
        if (self->devices[i])
            pthread_mutex_unlock(&self->devices[i]->turn);
    pthread_mutex_unlock(&self->kit->lock);
}

void wfx_worker_drop_chain(wfx_worker *self)
{
    if (!self->chain)
        return;
    const wfx_plan plan = *wfx_chain_plan(self->chain);
    begin_set_up(self);
    wfx_chain_destroy(self->chain);
    end_set_up(self);
    self->chain = NULL;
    wfx_fleet_unclaim(&self->shift->fleet, self->index, &plan);
}

void wfx_worker_drop_old_chain(wfx_worker *self)
{
    if (!self->old_kit)
        return;
    pthread_mutex_lock(&self->old_kit->lock);
    wfx_chain_destroy(self->old_chain);
    pthread_mutex_unlock(&self->old_kit->lock);
    wfx_kit_release(self->old_kit);
    self->old_kit = NULL;
}

/* Only the CPU's spectra can be shared, and every job must have room for two chains. */
static bool is_worth_keeping(const wfx_worker *self, const wfx_kit *next)
{
    const wfx_kit *lender = next ? next->lender : NULL;
    if (!self->chain || !lender || (lender != self->kit && lender != self->kit->lender))
        return false;
    const wfx_plan *plan = wfx_chain_plan(self->chain);
    return !*plan->device && 2 * plan->host_bytes * self->shift->jobs <= wfx_memory_limit() / 2;
}

void wfx_worker_leave_kit(wfx_worker *self, const wfx_kit *next)
{
    if (!is_worth_keeping(self, next)) {
        wfx_worker_drop_chain(self);
        return;
    }
    wfx_fleet_unclaim(&self->shift->fleet, self->index, wfx_chain_plan(self->chain));
    self->old_kit = wfx_kit_share(self->kit);
    self->old_chain = self->chain;
    self->chain = NULL;
}

/* What a chain says of the sound, such as a plugin's NaN, is said of each file. */
static void hear_chain(void *context, wfx_severity severity, const char *line)
{
    const wfx_worker *self = context;
    if (self->rendering)
        wfx_tell(wfx_shift_file_listener(self->shift), severity, "%s: %s", self->item->in, line);
    else
        wfx_tell(self->kit->listener, severity, "%s", line);
}

static wfx_status plan_chain(wfx_worker *self, unsigned threads, wfx_chain **out, wfx_error *err)
{
    const wfx_chain_options options = {
        .input = self->item->stream,
        .input_frames = self->item->frames,
        .tail_frames = self->shift->options->sound.whole_tail ? NULL : &self->job.tail_frames,
        .backend = self->shift->backend,
        .block_frames = self->shift->options->sound.block_frames,
        .threads = threads,
        .listener = {hear_chain, self},
        .loan = &(wfx_loan){&self->kit->rack, self->devices},
    };
    return wfx_chain_create(self->item->variant->spec, &options, out, err);
}

static bool plans_agree(const wfx_plan *a, const wfx_plan *b)
{
    for (size_t i = 0; i < a->placement_count; i++)
        if (a->placements[i].partition_frames != b->placements[i].partition_frames)
            return false;
    return a->block_frames == b->block_frames && a->quantum_frames == b->quantum_frames &&
           a->latency_frames == b->latency_frames;
}

static bool chain_suits(wfx_worker *self)
{
    if (!self->chain || wfx_chain_plan(self->chain)->threads != self->threads)
        return false;
    wfx_chain *trial;
    wfx_error unplanned;
    const bool suits = plan_chain(self, 1, &trial, &unplanned) == WFX_OK &&
                       plans_agree(wfx_chain_plan(trial), wfx_chain_plan(self->chain));
    wfx_chain_destroy(trial);
    return suits;
}

wfx_status wfx_worker_reset_chain(void *worker, wfx_error *err)
{
    wfx_worker *self = worker;
    begin_set_up(self);
    const wfx_status status = wfx_chain_reset(self->chain, err);
    end_set_up(self);
    if (status != WFX_OK)
        wfx_worker_drop_chain(self);
    return status;
}

wfx_status wfx_worker_ready_chain(wfx_worker *self, wfx_error *err)
{
    if (chain_suits(self))
        return wfx_worker_reset_chain(self, err);
    wfx_worker_drop_chain(self);
    wfx_status status = plan_chain(self, self->threads, &self->chain, err);
    if (status != WFX_OK)
        return status;
    wfx_fleet_claim(&self->shift->fleet, self->index, wfx_chain_plan(self->chain));
    begin_set_up(self);
    status = wfx_kit_start(self->kit, self->chain, err);
    end_set_up(self);
    if (status != WFX_OK)
        wfx_worker_drop_chain(self);
    return status;
}

/* A worker plans each file as `render` would, so that the bytes are the same, and keeps its started
 * chain for as long as the plan comes out alike. Items arrive in an order that makes that long. */
#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/batch/filename.h"
#include "host/batch/ledger.h"
#include "host/batch/shift.h"
#include "host/engine/render.h"
#include "host/io/sink.h"

/* Less than this is done before another thread would have paid for its start. */
enum { THREAD_SAMPLES = 1 << 21 };

_Thread_local const char *wfx_batch_input;

typedef struct worker {
    wfx_shift *shift;
    unsigned index;
    wfx_device *devices[WFX_BACKEND_COUNT];
    wfx_kit *kit;
    wfx_chain *chain; /* on that kit, with its memory claimed; or NULL */

    /* The last kit's chain, kept until the next has started, which then finds the spectra of the
     * IRs that they share. Both may be NULL. */
    wfx_kit *old_kit;
    wfx_chain *old_chain;

    /* Of the present item. */
    wfx_item *item;
    unsigned threads;
    bool rendering;
    uint64_t reported_samples;
    wfx_render_job job;
    uint64_t out_frames;
} worker;

static void begin_set_up(const worker *self)
{
    pthread_mutex_lock(&self->kit->lock);
    for (size_t i = 0; i < WFX_BACKEND_COUNT; i++)
        if (self->devices[i])
            pthread_mutex_lock(&self->devices[i]->turn);
}

static void end_set_up(const worker *self)
{
    for (size_t i = 0; i < WFX_BACKEND_COUNT; i++)
        if (self->devices[i])
            pthread_mutex_unlock(&self->devices[i]->turn);
    pthread_mutex_unlock(&self->kit->lock);
}

static void drop_chain(worker *self)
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

static void drop_old_chain(worker *self)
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
static bool is_worth_keeping(const worker *self, const wfx_kit *next)
{
    const wfx_kit *lender = next ? next->lender : NULL;
    if (!self->chain || !lender || (lender != self->kit && lender != self->kit->lender))
        return false;
    const wfx_plan *plan = wfx_chain_plan(self->chain);
    return !*plan->device && 2 * plan->host_bytes * self->shift->jobs <= wfx_memory_limit() / 2;
}

static void leave_kit(worker *self, const wfx_kit *next)
{
    if (!is_worth_keeping(self, next)) {
        drop_chain(self);
        return;
    }
    wfx_fleet_unclaim(&self->shift->fleet, self->index, wfx_chain_plan(self->chain));
    self->old_kit = wfx_kit_share(self->kit);
    self->old_chain = self->chain;
    self->chain = NULL;
}

/* Its share of the cores, or more if it is so long that the others would end up waiting for it. */
static unsigned threads_for(const wfx_shift *shift, const wfx_item *item)
{
    const double samples = (double)wfx_item_samples(item);
    const double of_all = shift->cores * samples / (double)shift->total_samples;
    const double of_rest = shift->cores * samples / (double)shift->untaken_samples;
    const uint64_t late_share = wfx_min((uint64_t)of_rest, wfx_item_samples(item) / THREAD_SAMPLES);
    return (unsigned)wfx_max(wfx_divide_up(shift->cores, shift->jobs),
                             wfx_max((uint64_t)(of_all + 0.5), late_share));
}

/* With the lock held. NULL if memory ran out. */
static wfx_kit *kit_for(wfx_shift *shift, const wfx_item *item)
{
    if (!wfx_kit_suits(shift->kit, item->variant, item->stream)) {
        const bool first = !shift->typical_kit && shift->untaken_samples == shift->total_samples;
        wfx_kit *previous = shift->kit;
        shift->kit = wfx_kit_suits(shift->typical_kit, item->variant, item->stream)
                         ? wfx_kit_share(shift->typical_kit)
                         : wfx_kit_create(item->variant, item->stream,
                                          wfx_shift_chain_listener(shift, first), previous);
        wfx_kit_release(previous);
    }
    return shift->kit ? wfx_kit_share(shift->kit) : NULL;
}

static bool take_item(worker *self)
{
    wfx_shift *shift = self->shift;
    wfx_kit *kit = NULL;
    pthread_mutex_lock(&shift->lock);
    self->item = wfx_shift_take(shift);
    if (self->item) {
        kit = kit_for(shift, self->item);
        self->threads = threads_for(shift, self->item);
        shift->untaken_samples -= wfx_item_samples(self->item);
    }
    pthread_mutex_unlock(&shift->lock);

    if (kit != self->kit)
        leave_kit(self, kit);
    wfx_kit_release(self->kit);
    self->kit = kit;
    return self->item != NULL;
}

/* What a chain says of the sound, such as a plugin's NaN, is said of each file. */
static void hear_chain(void *context, wfx_severity severity, const char *line)
{
    const worker *self = context;
    if (self->rendering)
        wfx_tell(wfx_shift_file_listener(self->shift), severity, "%s: %s", self->item->in, line);
    else
        wfx_tell(self->kit->listener, severity, "%s", line);
}

static wfx_status plan_chain(worker *self, unsigned threads, wfx_chain **out, wfx_error *err)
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
    return wfx_chain_create(self->item->variant->recipe, &options, out, err);
}

static bool plans_agree(const wfx_plan *a, const wfx_plan *b)
{
    for (size_t i = 0; i < a->placement_count; i++)
        if (a->placements[i].partition_frames != b->placements[i].partition_frames)
            return false;
    return a->block_frames == b->block_frames && a->quantum_frames == b->quantum_frames &&
           a->latency_frames == b->latency_frames;
}

static bool chain_suits(worker *self)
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

static wfx_status ready_chain(worker *self, wfx_error *err)
{
    const bool kept = chain_suits(self);
    if (!kept) {
        drop_chain(self);
        const wfx_status status = plan_chain(self, self->threads, &self->chain, err);
        if (status != WFX_OK)
            return status;
        wfx_fleet_claim(&self->shift->fleet, self->index, wfx_chain_plan(self->chain));
    }
    begin_set_up(self);
    const wfx_status status =
        kept ? wfx_chain_reset(self->chain, err) : wfx_kit_start(self->kit, self->chain, err);
    end_set_up(self);
    if (status != WFX_OK)
        drop_chain(self);
    return status;
}

static wfx_status open_input(worker *self, wfx_error *err)
{
    const wfx_batch_sound *sound = &self->shift->options->sound;
    wfx_item now = *self->item;
    wfx_status status = wfx_item_open(&now, sound->rate_hz, &self->job.reader, err);
    if (status != WFX_OK)
        return status;
    if (now.frames != self->item->frames || !wfx_kit_suits(self->kit, now.variant, now.stream))
        return wfx_fail(err, WFX_ERR_FILE, "%s: changed while the batch ran; run it again", now.in);

    status = wfx_kit_open(self->kit, self->threads, err);
    self->job.tail_frames =
        wfx_tail_frames(sound, now.stream.rate_hz, self->kit->rack.shape.tail_frames);
    const uint64_t frames = wfx_reader_info(self->job.reader)->frames;
    self->out_frames = frames == WFX_UNKNOWN_FRAMES ? frames : frames + self->job.tail_frames;
    return status;
}

static wfx_status open_output(worker *self, const char *path, wfx_error *err)
{
    const wfx_plan *plan = wfx_chain_plan(self->chain);
    const wfx_batch_sound *sound = &self->shift->options->sound;
    const wfx_writer_options options = {.channels = plan->outputs,
                                        .frames = self->out_frames,
                                        .format = sound->format,
                                        .dither = sound->dither,
                                        .altered = plan->alters};
    if (wfx_sink_is_stream(path))
        return wfx_fail(err, WFX_ERR_FILE, "%s: is a pipe or a device; remove it", path);
    const wfx_status status = wfx_filename_make_folders(path, err);
    if (status != WFX_OK)
        return status;
    return wfx_writer_open(path, self->job.reader, &options, wfx_shift_file_listener(self->shift),
                           &self->job.writer, err);
}

static void report_samples(worker *self, uint64_t samples)
{
    self->shift->done_samples += samples - self->reported_samples;
    self->reported_samples = samples;
}

static bool keep_going(void *context, uint64_t frames_done)
{
    worker *self = context;
    if (frames_done < self->out_frames)
        report_samples(self, (uint64_t)((double)frames_done / (double)self->out_frames *
                                        (double)wfx_item_samples(self->item)));
    return !self->shift->cancelled;
}

static wfx_status commit(const worker *self, const char *path, wfx_digest input, wfx_error *err)
{
    wfx_shift *shift = self->shift;
    const wfx_batch_observer *observer = &shift->options->observer;
    wfx_writer_totals totals;
    wfx_reader_report(self->job.reader, wfx_shift_file_listener(shift));
    const wfx_status status = wfx_writer_commit(self->job.writer, &totals, err);
    if (status != WFX_OK)
        return status;

    if (wfx_ledger_record(shift->list, self->item, input, err) != WFX_OK)
        wfx_tell(wfx_shift_file_listener(shift), WFX_WARNING,
                 "%s: is whole, but the next run will redo it; %s", path, err->message);
    self->item->outcome = WFX_OUTCOME_RENDERED;
    pthread_mutex_lock(&shift->lock);
    observer->rendered(observer->context, path, &totals);
    pthread_mutex_unlock(&shift->lock);
    return WFX_OK;
}

static wfx_status render_item(worker *self, wfx_error *err)
{
    const wfx_filename path = wfx_filename_join(self->shift->list->out_dir, self->item->out);
    self->job = (wfx_render_job){.progress = keep_going, .context = self};
    self->reported_samples = 0;

    /* First, so that an input which changes under the render is redone next time. */
    wfx_digest input;
    wfx_status status =
        self->kit ? wfx_digest_file(self->item->in, &input, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        status = open_input(self, err);
    if (status == WFX_OK)
        status = ready_chain(self, err);
    drop_old_chain(self);
    if (status == WFX_OK)
        status = open_output(self, path.text, err);
    self->job.chain = self->chain;
    self->rendering = true;
    if (status == WFX_OK)
        status = wfx_render(&self->job, err);
    self->rendering = false;
    if (status == WFX_OK)
        status = commit(self, path.text, input, err);

    wfx_writer_close(self->job.writer);
    wfx_reader_close(self->job.reader);
    report_samples(self, wfx_item_samples(self->item));
    return status;
}

void wfx_worker_run(wfx_shift *shift, unsigned index)
{
    worker self = {.shift = shift, .index = index};
    for (wfx_backend backend = 0; backend < WFX_BACKEND_COUNT; backend++)
        self.devices[backend] = wfx_fleet_device(&shift->fleet, backend, index);

    /* On a GPU that has failed, it would quickly fail the files that the others could do. */
    for (wfx_status status = WFX_OK; status != WFX_ERR_DEVICE && take_item(&self);) {
        wfx_error err;
        wfx_batch_input = self.item->in;
        status = render_item(&self, &err);
        wfx_batch_input = NULL;
        if (status == WFX_ERR_MEMORY)
            drop_chain(&self);
        if (status != WFX_OK && status != WFX_ERR_CANCELLED)
            wfx_shift_fail(shift, self.item, err.message);
    }
    drop_chain(&self);
    wfx_kit_release(self.kit);
}

/* A worker's loop: it takes an item, renders it and records it. */
#include <sys/stat.h>

#include <warpfx/counts.h>

#include "host/batch/batch.h"
#include "host/batch/filename.h"
#include "host/batch/records.h"
#include "host/batch/worker_state.h"

/* A job shorter than this ends before a second thread would have saved its start-up time. */
enum { THREAD_SAMPLES = 1 << 21 };

_Thread_local const char *wfx_batch_input;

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
    if (!wfx_kit_suits(shift->kit, item)) {
        const bool first = !shift->typical_kit && shift->untaken_samples == shift->total_samples;
        wfx_kit *previous = shift->kit;
        shift->kit = wfx_kit_suits(shift->typical_kit, item)
                         ? wfx_kit_share(shift->typical_kit)
                         : wfx_kit_create(item, wfx_shift_chain_listener(shift, first), previous);
        wfx_kit_release(previous);
    }
    return shift->kit ? wfx_kit_share(shift->kit) : NULL;
}

static bool take_item(wfx_worker *self)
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
        wfx_worker_leave_kit(self, kit);
    wfx_kit_release(self->kit);
    self->kit = kit;
    return self->item != NULL;
}

static wfx_status open_input(wfx_worker *self, wfx_error *err)
{
    const wfx_batch_sound *sound = &self->shift->options->sound;
    wfx_item now = *self->item;
    wfx_status status = wfx_item_open(&now, sound->rate_hz, &self->job.reader, err);
    if (status != WFX_OK)
        return status;
    if (now.frames != self->item->frames || !wfx_kit_suits(self->kit, &now))
        return wfx_fail(err, WFX_ERR_FILE, "%s: changed while the batch ran; run it again", now.in);

    status = wfx_kit_open(self->kit, self->threads, err);
    self->job.tail_frames =
        wfx_tail_frames(sound, now.stream.rate_hz, self->kit->rack.shape.tail_frames);
    const uint64_t frames = wfx_reader_info(self->job.reader)->frames;
    self->out_frames = frames == WFX_UNKNOWN_FRAMES ? frames : frames + self->job.tail_frames;
    return status;
}

static wfx_status check_output(wfx_worker *self, const char *path, wfx_error *err)
{
    struct stat file;
    self->replaces_own = false;
    if (stat(path, &file) != 0 || S_ISDIR(file.st_mode))
        return WFX_OK;
    if (!S_ISREG(file.st_mode))
        return wfx_fail(err, WFX_ERR_FILE, "%s: is a pipe or a device; remove it", path);
    self->replaces_own = wfx_records_own_output(self->shift->list, self->item, &self->replaced);
    if (self->replaces_own || self->shift->options->replace)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_FILE,
                    "%s: exists, and was not written by a batch or has changed since; change "
                    "option 'out-dir', or add option 'replace'",
                    path);
}

static wfx_status open_output(wfx_worker *self, const char *path, wfx_error *err)
{
    const wfx_plan *plan = wfx_chain_plan(self->chain);
    const wfx_batch_options *batch = self->shift->options;
    const wfx_writer_options options = {.channels = plan->outputs,
                                        .frames = self->out_frames,
                                        .layout = &plan->layout,
                                        .choices = batch->sound.choices,
                                        .altered = plan->alters,
                                        .keep_existing = !batch->replace && !self->replaces_own};
    const wfx_status status = wfx_filename_make_folders(path, err);
    if (status != WFX_OK)
        return status;
    return wfx_writer_open(path, self->job.reader, &options, wfx_shift_file_listener(self->shift),
                           &self->job.writer, err);
}

static void report_samples(wfx_worker *self, uint64_t samples)
{
    self->shift->done_samples += samples - self->reported_samples;
    self->reported_samples = samples;
}

static bool keep_going(void *context, uint64_t frames_done)
{
    wfx_worker *self = context;
    if (frames_done < self->out_frames)
        report_samples(self, (uint64_t)((double)frames_done / (double)self->out_frames *
                                        (double)wfx_item_samples(self->item)));
    return !self->shift->cancelled;
}

static wfx_status commit(const wfx_worker *self, wfx_digest input, wfx_error *err)
{
    wfx_writer *writer = self->job.writer;
    wfx_reader_report(self->job.reader, wfx_shift_file_listener(self->shift));
    wfx_status status = wfx_writer_finish(writer, &self->item->totals, err);
    if (status == WFX_OK)
        status = wfx_records_add(self->shift->list, self->item, input, wfx_writer_path(writer),
                                 self->replaces_own ? &self->replaced : NULL, err);
    if (status == WFX_OK)
        status = wfx_writer_publish(writer, err);
    if (status == WFX_OK)
        self->item->outcome = WFX_OUTCOME_RENDERED;
    return status;
}

static wfx_status render_item(wfx_worker *self, wfx_error *err)
{
    const wfx_filename path = wfx_filename_join(self->shift->list->out_dir, self->item->out);
    self->job = (wfx_render_job){
        .progress = keep_going, .reset_chain = wfx_worker_reset_chain, .context = self};
    self->reported_samples = 0;

    /* First, so that an input which changes under the render is redone next time. */
    wfx_digest input;
    wfx_status status =
        self->kit ? wfx_digest_file(self->item->in, &input, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        status = check_output(self, path.text, err);
    if (status == WFX_OK)
        status = open_input(self, err);
    if (status == WFX_OK)
        status = wfx_worker_ready_chain(self, err);
    wfx_worker_drop_old_chain(self);
    if (status == WFX_OK)
        status = open_output(self, path.text, err);
    self->job.chain = self->chain;
    self->rendering = true;
    if (status == WFX_OK)
        status = wfx_render(&self->job, err);
    self->rendering = false;
    if (status == WFX_OK)
        status = commit(self, input, err);

    wfx_writer_close(self->job.writer);
    wfx_reader_close(self->job.reader);
    report_samples(self, wfx_item_samples(self->item));
    return status;
}

void wfx_worker_run(wfx_shift *shift, unsigned index)
{
    wfx_worker self = {.shift = shift, .index = index};
    for (wfx_backend backend = 0; backend < WFX_BACKEND_COUNT; backend++)
        self.devices[backend] = wfx_fleet_device(&shift->fleet, backend, index);

    /* On a GPU that has failed, it would quickly fail the files that the others could do. */
    for (wfx_status status = WFX_OK; status != WFX_ERR_DEVICE && take_item(&self);) {
        wfx_error err;
        wfx_batch_input = self.item->in;
        status = render_item(&self, &err);
        wfx_batch_input = NULL;
        if (status == WFX_ERR_MEMORY)
            wfx_worker_drop_chain(&self);
        if (status != WFX_OK && status != WFX_ERR_CANCELLED)
            wfx_shift_fail(shift, self.item, err.message);
    }
    wfx_worker_drop_chain(&self);
    wfx_kit_release(self.kit);
}

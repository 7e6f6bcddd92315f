/* A worker's loop: it takes an item, renders it and records it. */
#include <string.h>
#include <sys/stat.h>

#include <warpfx/counts.h>

#include "host/batch/batch.h"
#include "host/batch/filename.h"
#include "host/batch/records.h"
#include "host/batch/worker_processor.h"
#include "host/render/render.h"

/* A job shorter than this ends before a second thread would have saved its start-up time. */
enum { THREAD_SAMPLES = 1 << 21 };

typedef struct worker {
    wfx_batch_run *run;
    wfx_worker_processor own;

    /* Of the present item. */
    wfx_item *item;
    uint64_t turn;
    unsigned threads;
    uint64_t reported_samples;
    wfx_render_job job;
    uint64_t out_frames;
    bool replaces_own;
    wfx_digest replaced;
} worker;

/* An item gets an equal share of the cores, or more if it is so long that it would finish last. */
static unsigned threads_for(const wfx_batch_run *run, const wfx_item *item)
{
    const double samples = (double)wfx_item_samples(item);
    const double of_all = run->cores * samples / (double)run->total_samples;
    const double of_rest = run->cores * samples / (double)run->untaken_samples;
    const uint64_t late_share = wfx_min((uint64_t)of_rest, wfx_item_samples(item) / THREAD_SAMPLES);
    return (unsigned)wfx_max(wfx_divide_up(run->cores, run->jobs),
                             wfx_max((uint64_t)(of_all + 0.5), late_share));
}

static bool take_item(worker *self)
{
    wfx_batch_run *run = self->run;
    pthread_mutex_lock(&run->lock);
    self->item = wfx_run_take(run);
    self->turn = run->turns++;
    if (self->item) {
        self->own.listener =
            wfx_run_chain_listener(run, run->untaken_samples == run->total_samples);
        self->threads = threads_for(run, self->item);
        run->untaken_samples -= wfx_item_samples(self->item);
    }
    pthread_mutex_unlock(&run->lock);
    return self->item != NULL;
}

/* Before a worker gives up a processor, those with earlier items must have planned theirs, or they
 * might have to read its files again. */
static void end_planning(const worker *self)
{
    wfx_batch_run *run = self->run;
    pthread_mutex_lock(&run->lock);
    while (run->planned_turns != self->turn)
        pthread_cond_wait(&run->planned, &run->lock);
    run->planned_turns++;
    pthread_cond_broadcast(&run->planned);
    pthread_mutex_unlock(&run->lock);
}

static wfx_status open_input(worker *self, wfx_error *err)
{
    const wfx_item *was = self->item;
    wfx_item now = *was;
    const wfx_status status = wfx_item_open(
        self->run->list, &now, self->run->options->sound.rate_hz, &self->job.inputs, err);
    if (status == WFX_OK &&
        (now.frames != was->frames || now.stream.rate_hz != was->stream.rate_hz ||
         now.stream.channels != was->stream.channels ||
         memcmp(&now.layout, &was->layout, sizeof now.layout) != 0))
        return wfx_fail(err, WFX_ERR_FILE, "%s: changed while the batch ran; run it again", now.in);
    return status;
}

/* Warnings about the sound, such as a plugin's NaN, are reported for each file. */
static void hear_render(void *context, wfx_severity severity, const char *line)
{
    const worker *self = context;
    wfx_tell(wfx_run_file_listener(self->run), severity, "%s: %s", self->item->in, line);
}

static void describe_job(worker *self)
{
    const wfx_batch_sound *sound = &self->run->options->sound;
    wfx_render_job *job = &self->job;
    job->processor = self->own.processor;
    job->listener = self->own.listener = (wfx_listener){hear_render, self};
    job->target = self->run->list->target;
    job->results = &self->item->loudness;
    job->ends_with_sound = sound->whole_tail;
    job->tail_frames = wfx_tail_frames(sound, self->item->stream.rate_hz,
                                       wfx_processor_plan(job->processor)->tail_frames);
    const uint64_t frames = job->inputs.info.frames;
    self->out_frames = frames == WFX_UNKNOWN_FRAMES ? frames : frames + job->tail_frames;
}

static wfx_status check_output(worker *self, const char *path, wfx_error *err)
{
    struct stat file;
    self->replaces_own = false;
    if (stat(path, &file) != 0 || S_ISDIR(file.st_mode))
        return WFX_OK;
    if (!S_ISREG(file.st_mode))
        return wfx_fail(err, WFX_ERR_FILE, "%s: is a pipe or a device; remove it", path);
    self->replaces_own = wfx_records_own_output(self->run->list, self->item, &self->replaced);
    if (self->replaces_own || self->run->options->replace)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_FILE,
                    "%s: exists, and was not written by a batch or has changed since; change "
                    "option 'out-dir', or add option 'replace'",
                    path);
}

static wfx_status open_output(worker *self, const char *path, wfx_error *err)
{
    const wfx_plan *plan = wfx_processor_plan(self->job.processor);
    const wfx_batch_options *batch = self->run->options;
    const wfx_writer_options options = {.channels = plan->outputs,
                                        .frames = self->out_frames,
                                        .layout = &plan->layout,
                                        .choices = batch->sound.choices,
                                        .altered = plan->alters,
                                        .holds = self->job.target.has_ceiling,
                                        .keep_existing = !batch->replace && !self->replaces_own};
    const wfx_status status = wfx_filename_make_folders(path, err);
    if (status != WFX_OK)
        return status;
    return wfx_writer_open(path, self->job.inputs.readers[0], &options,
                           wfx_run_file_listener(self->run), &self->job.outputs.writers[0], err);
}

static void report_samples(worker *self, uint64_t samples)
{
    self->run->done_samples += samples - self->reported_samples;
    self->reported_samples = samples;
}

static bool keep_going(void *context, uint64_t frames_done)
{
    worker *self = context;
    if (frames_done < self->out_frames)
        report_samples(self, (uint64_t)((double)frames_done / (double)self->out_frames *
                                        (double)wfx_item_samples(self->item)));
    return !self->run->cancelled;
}

static wfx_status commit(const worker *self, wfx_digest input, wfx_error *err)
{
    wfx_writer *writer = self->job.outputs.writers[0];
    wfx_inputs_report(&self->job.inputs, wfx_run_file_listener(self->run));
    wfx_status status = wfx_writer_finish(writer, &self->item->totals, err);
    if (status == WFX_OK)
        status = wfx_records_add(self->run->list, self->item, input, wfx_writer_path(writer),
                                 self->replaces_own ? &self->replaced : NULL, err);
    if (status == WFX_OK)
        status = wfx_writer_publish(writer, err);
    if (status == WFX_OK)
        self->item->outcome = WFX_OUTCOME_RENDERED;
    return status;
}

static wfx_status render_item(worker *self, wfx_error *err)
{
    const wfx_filename path = wfx_filename_join(self->run->list->out_dir, self->item->out);
    self->job = (wfx_render_job){
        .shared = self->run->context, .outputs.count = 1, .progress = keep_going, .context = self};
    self->reported_samples = 0;

    wfx_processor *next = NULL;
    wfx_status status = wfx_run_plan(self->run, self->item, self->run->backend,
                                     wfx_batch_gpu_of(&self->run->gpus, self->own.worker)->index,
                                     self->threads, &self->own.listener, &next, err);
    end_planning(self);

    /* The input is hashed before it is opened, so that one that changes during the render is redone
     * next time. */
    wfx_digest input;
    if (status == WFX_OK)
        status = wfx_digest_file(self->item->in, &input, err);
    if (status == WFX_OK)
        status = check_output(self, path.text, err);
    if (status == WFX_OK)
        status = open_input(self, err);
    if (status == WFX_OK)
        status = wfx_worker_processor_ready(&self->own, self->item, next, err);
    else
        wfx_processor_destroy(next);
    if (status == WFX_OK) {
        describe_job(self);
        status = open_output(self, path.text, err);
    }
    if (status == WFX_OK) {
        status = wfx_render(&self->job, err);
        self->own.may_have_failed = status != WFX_OK;
    }
    if (status == WFX_OK)
        status = commit(self, input, err);

    wfx_writer_close(self->job.outputs.writers[0]);
    wfx_inputs_close(&self->job.inputs);
    report_samples(self, wfx_item_samples(self->item));
    return status;
}

void wfx_worker_run(wfx_batch_run *run, unsigned index)
{
    worker self = {run, .own = {run, .worker = index}};

    /* A worker whose GPU has failed stops, or it would fail files that the others could render. */
    for (wfx_status status = WFX_OK; status != WFX_ERR_DEVICE && take_item(&self);) {
        wfx_error err;
        status = render_item(&self, &err);
        if (status == WFX_ERR_MEMORY)
            wfx_worker_processor_drop(&self.own);
        if (status != WFX_OK && status != WFX_ERR_CANCELLED)
            wfx_run_fail(run, self.item, err.message);
    }
    if (!self.item)
        end_planning(&self);
    wfx_worker_processor_drop(&self.own);
}

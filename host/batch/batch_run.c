#include "host/batch/batch_run.h"

#include <search.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/clock.h"
#include "host/base/library.h"
#include "host/batch/filename.h"

static const double progress_seconds = 0.05;

typedef struct spread {
    wfx_batch_run *run;
    void (*work)(wfx_batch_run *run, unsigned worker);
    sem_t returned;
} spread;

static void run_worker(void *context, size_t index, unsigned thread)
{
    (void)thread;
    spread *self = context;
    self->work(self->run, (unsigned)index);
    sem_post(&self->returned);
}

static void report_progress(wfx_batch_run *run)
{
    const wfx_batch_observer *observer = &run->options->observer;
    const double total = (double)run->total_samples;
    pthread_mutex_lock(&run->lock);
    if (!observer->progress(observer->context, total > 0 ? (double)run->done_samples / total : 0))
        run->cancelled = true;
    pthread_mutex_unlock(&run->lock);
}

wfx_status wfx_run_spread(wfx_batch_run *run, unsigned count,
                          void (*work)(wfx_batch_run *run, unsigned worker), wfx_error *err)
{
    /* This thread only reports, so the workers take every core. */
    wfx_scheduler *scheduler = run->context->scheduler;
    if (wfx_scheduler_reserve(scheduler, (unsigned)wfx_max(count, run->cores)) == 0)
        return wfx_out_of_memory(err);
    spread self = {run, .work = work};
    sem_init(&self.returned, 0, 0);
    wfx_loop loop = {run_worker, &self, count, .threads = count + 1};
    run->next = 0;
    wfx_scheduler_submit(scheduler, &loop);
    for (unsigned i = 0; i < count; i++)
        do
            report_progress(run);
        while (!wfx_sem_wait_for(&self.returned, progress_seconds));
    wfx_scheduler_await(scheduler, &loop);
    sem_destroy(&self.returned);
    return run->cancelled ? wfx_fail(err, WFX_ERR_CANCELLED, "interrupted") : WFX_OK;
}

wfx_status wfx_run_plan(const wfx_batch_run *run, const wfx_item *item, wfx_backend backend,
                        unsigned gpu, unsigned threads, const wfx_listener *listener,
                        wfx_processor **out, wfx_error *err)
{
    const wfx_batch_sound *sound = &run->options->sound;
    wfx_config *config;
    wfx_status status = wfx_config_create(&config);
    const wfx_bus_files *buses = &run->list->buses;
    for (size_t i = 0; i < buses->count && status == WFX_OK; i++)
        status = wfx_config_add_input(config, buses->all[i].name, buses->all[i].channels,
                                      &buses->all[i].layout);
    wfx_config_use_spec(config, item->variant->spec);
    wfx_config_use_context(config, run->context);
    wfx_config_set_layout(config, &item->layout);
    wfx_config_listen(config, listener ? wfx_relay_message : NULL, (void *)listener);
    wfx_config_put(config, &status, "backend", "%s", wfx_backend_names[backend]);
    wfx_config_put(config, &status, "gpu", "%u", gpu);
    wfx_config_put(config, &status, "threads", "%u", threads);
    wfx_config_put(config, &status, "tempo", "%.17g", sound->tempo_bpm);
    wfx_config_put(config, &status, "steady", "on");
    wfx_config_put(config, &status, "edits", "off");
    wfx_config_put(config, &status, "start", "off");
    if (sound->block_frames)
        wfx_config_put(config, &status, "block", "%u", sound->block_frames);
    if (!sound->whole_tail)
        wfx_config_put(config, &status, "tail", "%.17gs", sound->tail_seconds);
    *out = NULL;
    if (status == WFX_OK)
        status = wfx_processor_create_offline(config, item->stream.rate_hz, item->stream.channels,
                                              item->frames, out);
    wfx_config_destroy(config);
    return wfx_checked(status, err);
}

wfx_item *wfx_run_take(wfx_batch_run *run)
{
    while (run->next < run->list->count && !run->cancelled) {
        wfx_item *item = &run->list->items[run->next++];
        if (item->outcome == WFX_OUTCOME_PENDING)
            return item;
    }
    return NULL;
}

static int by_digest(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(wfx_digest));
}

/* Call it with the lock held. */
static bool is_first_time(wfx_batch_run *run, const char *text)
{
    wfx_digest *digest = malloc(sizeof *digest);
    if (!digest)
        return true;
    *digest = wfx_digest_bytes(text, strlen(text));
    wfx_digest *const *known = tsearch(digest, &run->told, by_digest);
    if (known && *known == digest)
        return true;
    free(digest);
    return !known;
}

static bool is_about(const char *message, const char *path)
{
    return !strncmp(message, path, strlen(path)) && message[strlen(path)] == ':';
}

void wfx_run_fail(wfx_batch_run *run, wfx_item *item, const char *cause)
{
    const wfx_batch_observer *observer = &run->options->observer;
    const bool named = is_about(cause, item->in) ||
                       is_about(cause, wfx_filename_join(run->list->out_dir, item->out).text);
    wfx_error failure;
    wfx_error_set(&failure, "%s%s%s", named ? "" : item->in, named ? "" : ": ", cause);
    item->outcome = WFX_OUTCOME_FAILED;
    item->error = strdup(failure.message);

    pthread_mutex_lock(&run->lock);
    if (is_first_time(run, cause))
        observer->failed(observer->context, failure.message);
    pthread_mutex_unlock(&run->lock);
}

/* Passes a line on, unless one with this key was passed on before. A NULL key always passes. */
static void tell(wfx_batch_run *run, wfx_severity severity, const char *line, const char *key)
{
    pthread_mutex_lock(&run->lock);
    if (!key || is_first_time(run, key))
        wfx_tell(run->options->observer.listener, severity, "%s", line);
    pthread_mutex_unlock(&run->lock);
}

static void hear_first_chain(void *context, wfx_severity severity, const char *line)
{
    tell(context, severity, line, line);
}

static void hear_later_chain(void *context, wfx_severity severity, const char *line)
{
    if (severity == WFX_WARNING)
        tell(context, severity, line, line);
}

wfx_listener wfx_run_chain_listener(wfx_batch_run *run, bool first)
{
    return (wfx_listener){first ? hear_first_chain : hear_later_chain, run};
}

/* A line begins with its file's name and a colon. */
static void hear_file(void *context, wfx_severity severity, const char *line)
{
    tell(context, severity, line, severity == WFX_NOTE ? strrchr(line, ':') : NULL);
}

wfx_listener wfx_run_file_listener(wfx_batch_run *run)
{
    return (wfx_listener){hear_file, run};
}

#include "host/batch/shift.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <warpfx/limits.h>

#include "host/base/thread.h"
#include "host/batch/filename.h"

enum { TICK_NANOSECONDS = 50 * 1000 * 1000, SECOND_NANOSECONDS = 1000 * 1000 * 1000 };

typedef struct batch_thread {
    pthread_t thread;
    wfx_shift *shift;
    unsigned index;
    void (*work)(wfx_shift *shift, unsigned worker);
} batch_thread;

static void *run_thread(void *context)
{
    const batch_thread *self = context;
    self->work(self->shift, self->index);
    return NULL;
}

static void report_progress(wfx_shift *shift)
{
    const wfx_batch_observer *observer = &shift->options->observer;
    const double total = (double)shift->total_samples;
    pthread_mutex_lock(&shift->lock);
    if (!observer->progress(observer->context, total > 0 ? (double)shift->done_samples / total : 0))
        shift->cancelled = true;
    pthread_mutex_unlock(&shift->lock);
}

static bool joins_within_a_tick(pthread_t thread)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += TICK_NANOSECONDS;
    until.tv_sec += until.tv_nsec / SECOND_NANOSECONDS;
    until.tv_nsec %= SECOND_NANOSECONDS;
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

wfx_status wfx_shift_spread(wfx_shift *shift, unsigned count,
                            void (*work)(wfx_shift *shift, unsigned worker), wfx_error *err)
{
    batch_thread threads[WFX_MAX_THREADS];
    unsigned started = 0;
    shift->next = 0;
    /* Those that do start share the work of those that cannot. */
    for (; started < count; started++) {
        threads[started] = (batch_thread){.shift = shift, .index = started, .work = work};
        if (!wfx_thread_start(&threads[started].thread, run_thread, &threads[started]))
            break;
    }
    for (unsigned i = 0; i < started; i++)
        do
            report_progress(shift);
        while (!joins_within_a_tick(threads[i].thread));

    if (shift->cancelled)
        return wfx_fail(err, WFX_ERR_CANCELLED, "interrupted");
    return started > 0 || count == 0 ? WFX_OK : wfx_out_of_memory(err);
}

wfx_item *wfx_shift_take(wfx_shift *shift)
{
    while (shift->next < shift->list->count && !shift->cancelled) {
        wfx_item *item = &shift->list->items[shift->next++];
        if (item->outcome == WFX_OUTCOME_PENDING)
            return item;
    }
    return NULL;
}

static int by_digest(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(wfx_digest));
}

/* With the lock held. */
static bool is_first_time(wfx_shift *shift, const char *text)
{
    wfx_digest *digest = malloc(sizeof *digest);
    if (!digest)
        return true;
    *digest = wfx_digest_bytes(text, strlen(text));
    wfx_digest *const *known = tsearch(digest, &shift->told, by_digest);
    if (known && *known == digest)
        return true;
    free(digest);
    return !known;
}

static bool is_about(const char *message, const char *path)
{
    return !strncmp(message, path, strlen(path)) && message[strlen(path)] == ':';
}

void wfx_shift_fail(wfx_shift *shift, wfx_item *item, const char *cause)
{
    const wfx_batch_observer *observer = &shift->options->observer;
    const bool named = is_about(cause, item->in) ||
                       is_about(cause, wfx_filename_join(shift->list->out_dir, item->out).text);
    wfx_error failure;
    wfx_error_set(&failure, "%s%s%s", named ? "" : item->in, named ? "" : ": ", cause);
    item->outcome = WFX_OUTCOME_FAILED;
    item->error = strdup(failure.message);

    pthread_mutex_lock(&shift->lock);
    if (is_first_time(shift, cause))
        observer->failed(observer->context, failure.message);
    pthread_mutex_unlock(&shift->lock);
}

/* Passes a line on, unless one with this key was passed on before. A NULL key always passes. */
static void tell(wfx_shift *shift, wfx_severity severity, const char *line, const char *key)
{
    pthread_mutex_lock(&shift->lock);
    if (!key || is_first_time(shift, key))
        wfx_tell(shift->options->observer.listener, severity, "%s", line);
    pthread_mutex_unlock(&shift->lock);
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

wfx_listener wfx_shift_chain_listener(wfx_shift *shift, bool first)
{
    return (wfx_listener){first ? hear_first_chain : hear_later_chain, shift};
}

/* A line begins with its file's name and a colon. */
static void hear_file(void *context, wfx_severity severity, const char *line)
{
    tell(context, severity, line, severity == WFX_NOTE ? strrchr(line, ':') : NULL);
}

wfx_listener wfx_shift_file_listener(wfx_shift *shift)
{
    return (wfx_listener){hear_file, shift};
}

#include "host/plugins/sandbox/supervisor.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/base/clock.h"
#include "host/base/thread.h"
#include "host/plugins/hosted.h"
#include "host/plugins/sandbox/remote.h"

enum {
    TICKS_PER_SECOND = 4, /* they are counted, so that time spent suspended is not */
    LIVE_HANG_SECONDS = 1,
    LIVE_STOP_SECONDS = 2,
    /* A plugin that keeps failing waits longer for each restart, until it has run for a while
     * without failing. */
    LONGEST_PAUSE_SECONDS = 32,
    STABLE_SECONDS = 10,
};

static wfx_remote *remote_of(const wfx_supervisor *self)
{
    return wfx_hosted_of(self->adapted->info)->remote;
}

/* The settings that it was opened with, and over those the numbers that controls have glided to. */
static size_t gather_settings(const wfx_supervisor *self, wfx_plugin_setting *settings)
{
    const wfx_plugin_setup *setup = &self->adapted->setup;
    size_t count = 0, given = 0;
    for (size_t i = 0; i < self->adapted->info->control_count; i++) {
        const bool was_given = given < setup->setting_count && setup->settings[given].control == i;
        const double number = self->numbers[i];
        if (!isnan(number))
            settings[count++] = (wfx_plugin_setting){.control = i, .number = number};
        else if (was_given)
            settings[count++] = setup->settings[given];
        given += was_given;
    }
    return count;
}

static void write_start(const wfx_supervisor *self, wfx_message *message)
{
    wfx_plugin_setting *settings = calloc(self->adapted->info->control_count + 1, sizeof *settings);
    wfx_adapted adapted = *self->adapted;
    adapted.setup.settings = settings;
    adapted.setup.setting_count = settings ? gather_settings(self, settings) : 0;
    adapted.setup.tempo_bpm = self->tempo_bpm;
    *message = (wfx_message){WFX_REQUEST_START, true, self->memory_file, .has_failed = !settings};
    wfx_message_adapted(message, &adapted);
    WFX_MESSAGE_VALUE(message, self->exchange.max_frames);
    free(settings);
}

static wfx_status start_child(wfx_supervisor *self, wfx_error *err)
{
    const wfx_plugin_info *info = self->adapted->info;
    wfx_child *child;
    wfx_status status = wfx_remote_take(remote_of(self), info, &self->is_stopping, &child, err);
    if (status != WFX_OK)
        return status;

    wfx_child_request request = {.title = info->name, .cancelled = &self->is_stopping};
    write_start(self, &request.message);
    status = wfx_child_ask(child, &request, err);
    if (status == WFX_OK) {
        pid_t thread = 0;
        WFX_MESSAGE_VALUE(&request.message, thread);
        pthread_mutex_lock(&self->lock);
        self->child = child;
        pthread_mutex_unlock(&self->lock);
        self->audio_thread = thread;
    } else {
        wfx_child_destroy(child);
    }
    wfx_message_release(&request.message);
    return status;
}

/* If the queue is full, the oldest item is dropped. */
static void add_news(wfx_supervisor *self, const wfx_sandbox_news *news)
{
    if (self->news_count == WFX_MAX_NEWS)
        memmove(self->news, self->news + 1, --self->news_count * sizeof *news);
    self->news[self->news_count++] = *news;
}

static void tell(wfx_supervisor *self, const wfx_sandbox_news *news)
{
    pthread_mutex_lock(&self->lock);
    add_news(self, news);
    pthread_mutex_unlock(&self->lock);
}

/* Returns 0 when the child has exited or the supervisor is stopping. If the child hangs, it returns
 * for how many seconds. */
static unsigned watch(const wfx_supervisor *self)
{
    const wfx_shared *shared = self->exchange.shared;
    struct pollfd files[] = {{.fd = wfx_child_socket(self->child)},
                             {.fd = self->stop_file, .events = POLLIN}};
    unsigned progress = shared->progress, ticks = 0;
    while (poll(files, 2, 1000 / TICKS_PER_SECOND) <= 0) {
        const unsigned before = progress;
        const bool is_busy =
            self->is_waiting || !wfx_exchange_is_idle(&self->exchange, self->audio_thread);
        progress = shared->progress;
        ticks = is_busy && progress == before ? ticks + 1 : 0;
        const unsigned seconds = self->has_deadline ? LIVE_HANG_SECONDS : WFX_HANG_SECONDS;
        if (ticks > seconds * TICKS_PER_SECOND)
            return seconds;
    }
    return 0;
}

static void end_child(wfx_supervisor *self, unsigned hung_seconds)
{
    pthread_mutex_lock(&self->lock);
    self->exit_cause = wfx_child_kill(self->child, hung_seconds);
    wfx_child_destroy(self->child);
    self->child = NULL;
    wfx_sandbox_news news = {0};
    wfx_error_set(&news.loss, "the plugin '%s' %s", self->adapted->info->name,
                  self->exit_cause.text);
    add_news(self, &news);
    pthread_mutex_unlock(&self->lock);
    self->audio_thread = 0;
    wfx_exchange_interrupt(&self->exchange);
}

/* Returns false if the supervisor is stopping. */
static bool restart(wfx_supervisor *self, unsigned *pause_seconds)
{
    struct pollfd stop = {.fd = self->stop_file, .events = POLLIN};
    while (poll(&stop, 1, (int)*pause_seconds * 1000) <= 0) {
        *pause_seconds = (unsigned)wfx_min(wfx_max(2 * *pause_seconds, 1), LONGEST_PAUSE_SECONDS);
        wfx_sandbox_news news = {0};
        news.is_back = start_child(self, &news.loss) == WFX_OK;
        tell(self, &news);
        if (news.is_back)
            return true;
    }
    return false;
}

static void *supervise(void *argument)
{
    wfx_supervisor *self = argument;
    unsigned pause_seconds = 0;
    do {
        const double started_seconds = wfx_seconds();
        const unsigned hung_seconds = watch(self);
        if (self->is_stopping)
            break;
        end_child(self, hung_seconds);
        if (wfx_seconds() > started_seconds + STABLE_SECONDS)
            pause_seconds = 0;
    } while (self->adapted->setup.live && restart(self, &pause_seconds));
    return NULL;
}

wfx_status wfx_supervisor_start(wfx_supervisor *self, const wfx_adapted *adapted,
                                uint32_t max_frames, wfx_error *err)
{
    const size_t control_count = adapted->info->control_count;
    *self =
        (wfx_supervisor){adapted, .numbers = calloc(control_count + 1, sizeof *self->numbers),
                         .tempo_bpm = adapted->setup.tempo_bpm, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; self->numbers && i < control_count; i++)
        self->numbers[i] = NAN;
    self->stop_file = eventfd(0, EFD_CLOEXEC);
    self->memory_file = self->stop_file < 0 ? -1 : memfd_create("warpfx-sandbox", MFD_CLOEXEC);

    wfx_status status = self->numbers ? wfx_exchange_map(&self->exchange, self->memory_file,
                                                         adapted, max_frames, err)
                                      : wfx_out_of_memory(err);
    if (status == WFX_OK)
        status = start_child(self, err);
    if (status != WFX_OK)
        return status;
    self->has_thread = wfx_thread_start(&self->thread, supervise, self);
    return self->has_thread ? WFX_OK : wfx_out_of_memory(err);
}

wfx_status wfx_supervisor_ask(wfx_supervisor *self, wfx_child_request *request, wfx_error *err)
{
    request->title = self->adapted->info->name;
    pthread_mutex_lock(&self->lock);
    const wfx_status status = self->child
                                  ? wfx_child_ask(self->child, request, err)
                                  : wfx_child_fail(request->title, self->exit_cause.text, err);
    pthread_mutex_unlock(&self->lock);
    return status;
}

bool wfx_supervisor_take_news(wfx_supervisor *self, wfx_sandbox_news *out)
{
    pthread_mutex_lock(&self->lock);
    const bool has_news = self->news_count > 0;
    if (has_news) {
        *out = self->news[0];
        memmove(self->news, self->news + 1, --self->news_count * sizeof *out);
    }
    pthread_mutex_unlock(&self->lock);
    return has_news;
}

void wfx_supervisor_stop(wfx_supervisor *self)
{
    self->is_stopping = true;
    if (self->has_thread) {
        eventfd_write(self->stop_file, 1);
        pthread_join(self->thread, NULL);
    }
    /* A child that is still in a call may have hung. A crash at this point does not affect the
     * sound. */
    wfx_child_request request = {.message = {.type = WFX_REQUEST_STOP},
                                 .timeout_seconds = self->adapted->setup.live ? LIVE_STOP_SECONDS
                                                                              : WFX_HANG_SECONDS};
    if (self->child && wfx_exchange_is_idle(&self->exchange, self->audio_thread) &&
        wfx_supervisor_ask(self, &request, &(wfx_error){0}) == WFX_OK)
        wfx_remote_give_back(remote_of(self), self->child);
    else
        wfx_child_destroy(self->child);
    wfx_message_release(&request.message);
    wfx_exchange_unmap(&self->exchange);
    if (self->memory_file >= 0)
        close(self->memory_file);
    if (self->stop_file >= 0)
        close(self->stop_file);
    free(self->numbers);
}

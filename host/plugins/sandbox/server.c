#include "host/plugins/sandbox/server.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/base/clock.h"
#include "host/base/memory.h"
#include "host/base/thread.h"
#include "host/plugins/heartbeat.h"
#include "host/plugins/hosted.h"
#include "host/plugins/plugins.h"
#include "host/plugins/sandbox/audio_thread.h"
#include "host/plugins/sandbox/child.h"
#include "host/plugins/sandbox/main_thread.h"

enum { SERVICE_MS = 20 };

typedef struct server {
    wfx_hosted *hosted;
    wfx_adapted *adapted; /* of the present probe or state, or NULL */
    wfx_audio_thread audio;
    wfx_message request, answer;
} server;

static void reply(wfx_message_type type, const char *text)
{
    wfx_message message = {.type = type};
    wfx_message_text(&message, &text);
    wfx_message_send(&message, WFX_CHILD_SOCKET);
    wfx_message_release(&message);
}

WFX_PRINTF(3, 4)
static void tell(const wfx_host *host, wfx_severity severity, const char *format, ...)
{
    (void)host;
    wfx_error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    reply(severity == WFX_NOTE ? WFX_REPLY_NOTE : WFX_REPLY_WARNING, line.message);
}

static const wfx_host host = {1, wfx_memory_allocate, wfx_memory_release, .tell = tell};

/* The host listens only while it waits for an answer. */
static _Thread_local bool is_answering;

static void reply_busy(void)
{
    static double last_seconds;
    if (is_answering && wfx_seconds() > last_seconds + 0.5) {
        last_seconds = wfx_seconds();
        reply(WFX_REPLY_BUSY, NULL);
    }
}

static wfx_status load_named(server *self, const char *format, const char *const *selectors,
                             wfx_error *err)
{
    const wfx_loader *loader = wfx_plugin_loaders;
    while (loader->name && strcmp(loader->name, format) != 0)
        loader++;
    const wfx_loaded *plugin;
    const wfx_status status = loader->load(loader, selectors, "", &plugin, err);
    if (status == WFX_OK) {
        self->hosted = (wfx_hosted *)plugin->effect;
        wfx_message_info(&self->answer, &self->hosted->info);
    }
    return status;
}

static wfx_status load(server *self, wfx_error *err)
{
    enum { VERSION, FORMAT, SELECTORS, TEXTS = SELECTORS + WFX_MAX_SELECTORS };
    const char *texts[TEXTS] = {0};
    for (size_t i = 0; i < TEXTS; i++)
        wfx_message_text(&self->request, &texts[i]);
    wfx_status status = wfx_fail(err, WFX_ERR_FILE,
                                 "the warpfx program is of version %s, and the library is not; set "
                                 "WARPFX_PROGRAM to the library's own",
                                 wfx_message_version);
    if (texts[VERSION] && !strcmp(texts[VERSION], wfx_message_version) && texts[FORMAT])
        status = load_named(self, texts[FORMAT], &texts[SELECTORS], err);
    for (size_t i = 0; i < TEXTS; i++)
        free((char *)texts[i]);
    return status;
}

static wfx_status parse(server *self, wfx_error *err)
{
    const wfx_plugin_info *info = &self->hosted->info;
    size_t control = 0;
    const char *text = NULL;
    double number = 0;
    WFX_MESSAGE_VALUE(&self->request, control);
    wfx_message_text(&self->request, &text);
    const wfx_status status =
        text ? info->format->parse(info, control, text, &number, err) : wfx_out_of_memory(err);
    WFX_MESSAGE_VALUE(&self->answer, number);
    free((char *)text);
    return status;
}

static void reply_fact(void *unused, const char *text)
{
    (void)unused;
    reply(WFX_REPLY_FACT, text);
}

static void reply_file(void *unused, const char *path)
{
    (void)unused;
    reply(WFX_REPLY_FILE, path);
}

static wfx_status trace(server *self, wfx_error *err)
{
    (void)err;
    const wfx_plugin_info *info = &self->hosted->info;
    const char *preset = NULL, *state_path = NULL;
    wfx_message_text(&self->request, &preset);
    wfx_message_text(&self->request, &state_path);
    info->format->trace(info, preset, state_path, &(wfx_tracer){reply_fact, reply_file, NULL});
    free((char *)preset);
    free((char *)state_path);
    return WFX_OK;
}

static wfx_status read_adapted(server *self, wfx_error *err)
{
    self->adapted = wfx_adapted_create(self->hosted);
    if (self->adapted)
        wfx_message_adapted(&self->request, self->adapted);
    return self->adapted && !self->request.has_failed ? WFX_OK : wfx_out_of_memory(err);
}

static wfx_status stop(server *self, wfx_error *err)
{
    (void)err;
    wfx_audio_thread_stop(&self->audio);
    if (self->audio.state)
        wfx_adapter_path.stop(self->audio.state);
    wfx_exchange_unmap(&self->audio.exchange);
    if (self->adapted)
        wfx_message_release_adapted(self->adapted);
    free(self->adapted);
    self->adapted = NULL;
    self->audio = (wfx_audio_thread){0};
    return WFX_OK;
}

static wfx_status probe(server *self, wfx_error *err)
{
    wfx_status status = read_adapted(self, err);
    if (status == WFX_OK)
        status = wfx_adapter_probe(self->adapted, &host, err);
    if (status == WFX_OK)
        wfx_message_probed(&self->answer, self->adapted);
    stop(self, err);
    return status;
}

static wfx_status start(server *self, wfx_error *err)
{
    wfx_audio_thread *audio = &self->audio;
    wfx_setup setup = {.host = &host};
    wfx_status status = read_adapted(self, err);
    WFX_MESSAGE_VALUE(&self->request, setup.max_frames);
    audio->adapted = self->adapted;
    if (status == WFX_OK)
        status =
            wfx_exchange_map(&audio->exchange, self->request.has_file ? self->request.file : -1,
                             self->adapted, setup.max_frames, err);
    if (self->request.has_file)
        close(self->request.file);
    if (status == WFX_OK) {
        setup.rate_hz = self->adapted->setup.rate_hz;
        status = wfx_adapter_path.start(self->adapted, &setup, &audio->state, err);
    }
    if (status == WFX_OK)
        status = wfx_audio_thread_start(audio, err);
    const pid_t thread = audio->id;
    WFX_MESSAGE_VALUE(&self->answer, thread);
    return status;
}

static wfx_status save(server *self, wfx_error *err)
{
    const char *path = NULL;
    wfx_message_text(&self->request, &path);
    const wfx_status status =
        path ? wfx_adapter_path.save_state(self->audio.state, path, err) : wfx_out_of_memory(err);
    free((char *)path);
    return status;
}

static bool answer(server *self)
{
    static wfx_status (*const handlers[])(server *, wfx_error *) = {
        [WFX_REQUEST_LOAD] = load,   [WFX_REQUEST_PARSE] = parse, [WFX_REQUEST_TRACE] = trace,
        [WFX_REQUEST_PROBE] = probe, [WFX_REQUEST_START] = start, [WFX_REQUEST_SAVE] = save,
        [WFX_REQUEST_STOP] = stop};
    if (!wfx_message_receive(&self->request, WFX_CHILD_SOCKET) ||
        self->request.type > WFX_REQUEST_STOP)
        return false;
    wfx_error err = {""};
    self->answer = (wfx_message){.type = WFX_REPLY_DONE};
    is_answering = true;
    const wfx_status status = handlers[self->request.type](self, &err);
    is_answering = false;
    if (status != WFX_OK) {
        wfx_message_release(&self->answer);
        self->answer.type = WFX_REPLY_FAILED;
        WFX_MESSAGE_VALUE(&self->answer, status);
        WFX_MESSAGE_VALUE(&self->answer, err);
    }
    const bool sent = wfx_message_send(&self->answer, WFX_CHILD_SOCKET);
    wfx_message_release(&self->answer);
    return sent;
}

/* Ends this process, and every process that the plugin has started. */
static _Noreturn void end_process(void)
{
    if (getpgrp() == getpid())
        kill(0, SIGKILL);
    _exit(EXIT_FAILURE);
}

/* PR_SET_PDEATHSIG also fires when just the host's thread that started it ends, so its signal must
 * not be fatal. */
static void *end_with_host(void *unused)
{
    (void)unused;
    while (poll(&(struct pollfd){.fd = WFX_CHILD_SOCKET}, 1, -1) != 1)
        continue;
    end_process();
}

static void prepare_process(void)
{
    prctl(PR_SET_NAME, "warpfx-sandbox");
    prctl(PR_SET_PDEATHSIG, SIGCONT); /* a stopped child must wake when its host exits */
    fcntl(WFX_CHILD_SOCKET, F_SETFD, FD_CLOEXEC);
    syscall(SYS_close_range, WFX_CHILD_SOCKET + 1, ~0U, 0);
    /* A crash must end it at once. Only a limit of 1 stops a dump that would go to a program. */
    struct rlimit core;
    if (getrlimit(RLIMIT_CORE, &core) == 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){1, core.rlim_max});
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        signal(faults[i], SIG_DFL);
    wfx_heartbeat_listener = reply_busy;
}

int wfx_sandbox_serve(void)
{
    struct stat socket;
    pthread_t watcher;
    if (fstat(WFX_CHILD_SOCKET, &socket) != 0 || !S_ISSOCK(socket.st_mode) ||
        !wfx_thread_start(&watcher, end_with_host, NULL))
        return EXIT_FAILURE;
    prepare_process();
    const int jobs = wfx_main_thread_open();
    if (jobs < 0)
        return EXIT_FAILURE;
    wfx_formats_call_main_thread = wfx_main_thread_call;

    server self = {0};
    for (;;) {
        const bool plays = self.adapted && self.audio.id && self.adapted->setup.live;
        struct pollfd sources[] = {{.fd = WFX_CHILD_SOCKET, .events = POLLIN},
                                   {.fd = jobs, .events = POLLIN}};
        if (poll(sources, sizeof sources / sizeof *sources, plays ? SERVICE_MS : -1) > 0) {
            if (sources[1].revents)
                wfx_main_thread_work();
            else if (!answer(&self))
                end_process();
        } else if (plays) {
            self.audio.exchange.shared->latency_moved = wfx_adapter_path.serve(self.audio.state);
        }
    }
}

#include "host/plugins/sandbox/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/clock.h"
#include "host/base/thread.h"
#include "host/plugins/sandbox/sandbox.h"

/* Ticks are counted, so that time spent suspended is not. */
enum { TICKS_PER_SECOND = 10 };

struct wfx_child {
    pid_t id, parent_id;
    int socket, prints;
    pthread_t relay;
    bool has_relay;
    wfx_phrase exit_cause; /* empty until it has been killed */
    wfx_child *next;
};

wfx_sandbox_options wfx_sandbox;

static pthread_mutex_t children_lock = PTHREAD_MUTEX_INITIALIZER;
static wfx_child *children; /* that have not been killed */

static void close_if_open(int file)
{
    if (file >= 0)
        close(file);
}

/* The thread ends when the socket closes, as something that the plugin started may keep the pipe
 * open. */
static void *relay_prints(void *argument)
{
    const wfx_child *self = argument;
    char text[4096];
    size_t held = 0;
    struct pollfd files[] = {{.fd = self->prints, .events = POLLIN}, {.fd = self->socket}};
    for (int last_reads = 32; last_reads > 0; last_reads -= files[1].revents != 0) {
        poll(files, 2, -1);
        const ssize_t got = read(self->prints, text + held, sizeof text - 1 - held);
        if (got <= 0)
            break;
        held += (size_t)got;
        if (held == sizeof text - 1 && !memchr(text, '\n', held))
            text[held++] = '\n';
        const char *last = memrchr(text, '\n', held);
        const size_t whole = last ? (size_t)(last + 1 - text) : 0;
        if (whole)
            wfx_sandbox.print(text, whole);
        memmove(text, text + whole, held -= whole);
    }
    text[held] = '\n';
    if (held)
        wfx_sandbox.print(text, held + 1);
    return NULL;
}

static const char *program_name(void)
{
    const char *named = getenv("WARPFX_PROGRAM");
    return wfx_sandbox.program ? wfx_sandbox.program : named && *named ? named : "warpfx";
}

/* In a group of its own, the child gets no Ctrl-C, and can be killed with all that it starts.
 * Returns 0 or an errno. */
static int start_program(wfx_child *self, const char *title, int socket, int prints)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, WFX_CHILD_SOCKET);
    for (int output = STDOUT_FILENO; prints >= 0 && output <= STDERR_FILENO; output++)
        posix_spawn_file_actions_adddup2(&files, prints, output);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    sigset_t no_signals;
    sigemptyset(&no_signals);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &no_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

    char *const arguments[] = {"warpfx", WFX_SANDBOX_ARGUMENT, (char *)title, NULL};
    const int error =
        posix_spawnp(&self->id, program_name(), &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

wfx_status wfx_child_spawn(const char *title, wfx_child **out, wfx_error *err)
{
    wfx_child *self = *out = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);

    /* A plugin that prints faster than it is read loses lines, and never waits. */
    int sockets[2] = {-1, -1}, prints[2] = {-1, -1};
    const bool opened = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
                        (!wfx_sandbox.print || pipe2(prints, O_CLOEXEC | O_NONBLOCK) == 0);
    *self = (wfx_child){.parent_id = getpid(), .socket = sockets[0], .prints = prints[0]};
    int error = opened ? start_program(self, title, sockets[1], prints[1]) : errno;
    close_if_open(sockets[1]);
    close_if_open(prints[1]);
    if (!error) {
        /* For a child that stops half way through a message. */
        const struct timeval limit = {.tv_sec = WFX_HANG_SECONDS};
        setsockopt(self->socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
        setsockopt(self->socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
        pthread_mutex_lock(&children_lock);
        self->next = children;
        children = self;
        pthread_mutex_unlock(&children_lock);
    }
    if (!error && wfx_sandbox.print) {
        self->has_relay = wfx_thread_start(&self->relay, relay_prints, self);
        error = self->has_relay ? 0 : EAGAIN;
    }
    if (!error)
        return WFX_OK;

    wfx_child_destroy(self);
    *out = NULL;
    const bool lacks_room = error == EMFILE || error == EAGAIN || error == ENOMEM;
    return wfx_fail(err, lacks_room ? WFX_ERR_MEMORY : WFX_ERR_FILE,
                    "cannot start %s to run the plugin in: %s; %s", program_name(), strerror(error),
                    lacks_room            ? "raise 'ulimit -n' or 'ulimit -u', or use fewer plugins"
                    : wfx_sandbox.program ? "mount /proc"
                                          : "set WARPFX_PROGRAM, or leave out host.sandbox=on");
}

static bool is_cancelled(const wfx_child_request *request)
{
    return request->cancelled && *request->cancelled;
}

static bool await_reply(const wfx_child *self, const wfx_child_request *request, unsigned seconds)
{
    struct pollfd socket = {.fd = self->socket, .events = POLLIN};
    for (unsigned tick = 0; tick < seconds * TICKS_PER_SECOND && !is_cancelled(request); tick++)
        if (poll(&socket, 1, 1000 / TICKS_PER_SECOND) > 0)
            return true;
    return false;
}

static void handle_reply(wfx_child_request *request)
{
    const wfx_message_type type = request->message.type;
    const wfx_tracer *tracer = request->tracer;
    const char *text = NULL;
    wfx_message_text(&request->message, &text);
    if (text && request->host && (type == WFX_REPLY_NOTE || type == WFX_REPLY_WARNING))
        request->host->tell(request->host, type == WFX_REPLY_NOTE ? WFX_NOTE : WFX_WARNING, "%s",
                            text);
    if (text && tracer && (type == WFX_REPLY_FACT || type == WFX_REPLY_FILE))
        (type == WFX_REPLY_FACT ? tracer->fact : tracer->file)(tracer->context, text);
    free((char *)text);
}

static wfx_status take_failure(wfx_message *message, wfx_error *err)
{
    wfx_status status = WFX_OK;
    WFX_MESSAGE_VALUE(message, status);
    WFX_MESSAGE_VALUE(message, *err);
    err->message[sizeof err->message - 1] = '\0';
    return status == WFX_OK ? WFX_ERR_CONTENT : status;
}

wfx_status wfx_child_ask(wfx_child *self, wfx_child_request *request, wfx_error *err)
{
    wfx_message *message = &request->message;
    if (message->has_failed)
        return wfx_out_of_memory(err);
    const unsigned seconds = request->timeout_seconds ? request->timeout_seconds : WFX_HANG_SECONDS;
    bool hangs = false;
    for (bool talks = wfx_message_send(message, self->socket); talks;) {
        hangs = !await_reply(self, request, seconds);
        talks = !hangs && wfx_message_receive(message, self->socket);
        if (talks && message->type == WFX_REPLY_DONE)
            return WFX_OK;
        if (talks && message->type == WFX_REPLY_FAILED)
            return take_failure(message, err);
        if (talks)
            handle_reply(request);
    }
    return wfx_child_fail(request->title, wfx_child_kill(self, hangs ? seconds : 0).text, err);
}

int wfx_child_socket(const wfx_child *self)
{
    return self->socket;
}

bool wfx_child_is_alive(const wfx_child *self)
{
    return self->parent_id == getpid() && poll(&(struct pollfd){.fd = self->socket}, 1, 0) <= 0;
}

static void unlist(const wfx_child *self)
{
    pthread_mutex_lock(&children_lock);
    wfx_child **link = &children;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    pthread_mutex_unlock(&children_lock);
}

wfx_phrase wfx_child_kill(wfx_child *self, unsigned hung_seconds)
{
    if (*self->exit_cause.text || !self->id || self->parent_id != getpid())
        return self->exit_cause;
    unlist(self);
    /* A child that is already exiting keeps its own exit status. */
    kill(-self->id, SIGKILL);
    kill(self->id, SIGKILL);
    int status = 0;
    while (waitpid(self->id, &status, 0) < 0 && errno == EINTR)
        continue;
    shutdown(self->socket, SHUT_RDWR);
    if (self->has_relay)
        pthread_join(self->relay, NULL);

    if (hung_seconds)
        wfx_phrase_add(&self->exit_cause, "hung for %u s", hung_seconds);
    else if (!WIFSIGNALED(status))
        wfx_phrase_add(&self->exit_cause, "ended its process");
    else if (WTERMSIG(status) == SIGXCPU)
        wfx_phrase_add(&self->exit_cause, "hung");
    else if (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM)
        wfx_phrase_add(&self->exit_cause, "was killed");
    else
        wfx_phrase_add(&self->exit_cause, "crashed (%s)", strsignal(WTERMSIG(status)));
    return self->exit_cause;
}

wfx_status wfx_child_fail(const char *title, const char *exit_cause, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_CONTENT, "the plugin '%s' %s; leave it out, or try other settings",
                    title, exit_cause);
}

void wfx_child_destroy(wfx_child *self)
{
    if (!self)
        return;
    wfx_child_kill(self, 0);
    close_if_open(self->socket);
    close_if_open(self->prints);
    free(self);
}

double wfx_sandbox_cpu_seconds(void)
{
    double seconds = 0;
    pthread_mutex_lock(&children_lock);
    for (const wfx_child *child = children; child; child = child->next) {
        clockid_t clock;
        if (clock_getcpuclockid(child->id, &clock) == 0)
            seconds += wfx_clock_seconds(clock);
    }
    pthread_mutex_unlock(&children_lock);
    return seconds;
}

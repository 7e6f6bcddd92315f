#include "host/plugins/sandbox/path.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/plugins/sandbox/supervisor.h"

typedef struct proxy {
    wfx_supervisor supervisor;
    double deadline_seconds;

    /* Commands are queued here until a call reaches the child. */
    wfx_command *commands;
    size_t command_count;
    bool has_lost_commands;
    wfx_command position; /* the latest */
    pid_t last_thread;
} proxy;

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    wfx_adapter_path.plan(effect, request, stage);
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    proxy *self = *state = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->deadline_seconds = INFINITY;
    const wfx_status status =
        wfx_supervisor_start(&self->supervisor, effect, setup->max_frames, err);
    if (status != WFX_OK)
        return status;
    self->last_thread = self->supervisor.audio_thread;
    self->commands = calloc(self->supervisor.exchange.max_commands, sizeof *self->commands);
    return self->commands ? WFX_OK : wfx_out_of_memory(err);
}

static void stop(void *state)
{
    proxy *self = state;
    wfx_supervisor_stop(&self->supervisor);
    free(self->commands);
    free(self);
}

static void append(proxy *self, wfx_command command)
{
    if (self->command_count < self->supervisor.exchange.max_commands)
        self->commands[self->command_count++] = command;
    else
        self->has_lost_commands = true;
}

/* Replaces commands that are too old or too many with the latest value of each control. */
static void coalesce_commands(proxy *self)
{
    const wfx_supervisor *supervisor = &self->supervisor;
    self->command_count = 0;
    self->has_lost_commands = false;
    append(self, self->position);
    append(self, (wfx_command){WFX_COMMAND_TEMPO, .number = supervisor->tempo_bpm});
    for (uint32_t i = 0; i < supervisor->adapted->info->control_count; i++)
        if (!isnan(supervisor->numbers[i]))
            append(self, (wfx_command){WFX_COMMAND_GLIDE, i, .number = supervisor->numbers[i]});
}

static void copy_bus(wfx_bus to, wfx_bus from, uint32_t frames)
{
    const size_t bytes = wfx_sample_bytes(to.domain);
    for (size_t channel = 0; channel < to.channels; channel++)
        memcpy((char *)to.f32 + (to.offset + channel * to.stride) * bytes,
               (char *)from.f32 + (from.offset + channel * from.stride) * bytes, frames * bytes);
}

/* Returns whether the child answered. It is not asked while it is still at an earlier call. */
static bool call_child(proxy *self, wfx_bus in, uint32_t frames)
{
    wfx_supervisor *supervisor = &self->supervisor;
    const wfx_exchange *exchange = &supervisor->exchange;
    const pid_t thread = supervisor->audio_thread;
    if (!wfx_exchange_is_idle(exchange, thread))
        return false;
    if (self->has_lost_commands || thread != self->last_thread)
        coalesce_commands(self);
    self->last_thread = thread;

    wfx_shared *shared = exchange->shared;
    shared->core = supervisor->adapted->setup.live ? sched_getcpu() : -1;
    shared->domain = in.domain;
    shared->frames = frames;
    shared->command_count = (uint32_t)self->command_count;
    memcpy(exchange->commands, self->commands, self->command_count * sizeof *self->commands);
    self->command_count = 0;
    if (frames > 0)
        copy_bus(wfx_exchange_bus(exchange->in, in.domain, frames), in, frames);
    supervisor->is_waiting = true;
    const bool answered =
        wfx_exchange_ask(exchange, &supervisor->audio_thread, self->deadline_seconds);
    supervisor->is_waiting = false;
    return answered;
}

/* Offline, no command may be lost, so a full queue is sent first, in a call of 0 frames. */
static void add_command(proxy *self, wfx_command command)
{
    const wfx_exchange *exchange = &self->supervisor.exchange;
    if (self->command_count == exchange->max_commands && !self->supervisor.adapted->setup.live)
        call_child(self, exchange->in, 0);
    append(self, command);
}

static void locate(void *state, int64_t frame, double beats)
{
    proxy *self = state;
    self->position = (wfx_command){WFX_COMMAND_LOCATE, .frame = frame, .number = beats};
    if (self->command_count && self->commands[self->command_count - 1].type == WFX_COMMAND_LOCATE)
        self->command_count--;
    add_command(self, self->position);
}

static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    proxy *self = state;
    self->supervisor.numbers[param] =
        wfx_adapter_take_value(self->supervisor.adapted, param, value);
    add_command(self,
                (wfx_command){WFX_COMMAND_GLIDE, (uint32_t)param, frames, .number = value->number});
}

static void set_tempo(void *state, double bpm, uint32_t frames)
{
    proxy *self = state;
    self->supervisor.tempo_bpm = bpm;
    add_command(self, (wfx_command){WFX_COMMAND_TEMPO, .frames = frames, .number = bpm});
}

static void midi(void *state, const uint8_t message[3])
{
    add_command(state,
                (wfx_command){WFX_COMMAND_MIDI, .midi = {message[0], message[1], message[2]}});
}

static wfx_status explain(const proxy *self, bool answered, wfx_error *err)
{
    const wfx_supervisor *supervisor = &self->supervisor;
    if (supervisor->adapted->setup.live)
        return WFX_ERR_CONTENT;
    const char *name = supervisor->adapted->info->name;
    const wfx_shared *shared = supervisor->exchange.shared;
    if (!supervisor->audio_thread)
        return wfx_child_fail(name, supervisor->exit_cause.text, err);
    /* A restart that is refused is all that can fail in the child's process(). */
    if (!answered || shared->status != WFX_ERR_CONTENT)
        return wfx_child_fail(name, "overwrote memory that is not its own", err);
    return wfx_fail(err, WFX_ERR_CONTENT, "%.*s", (int)sizeof err->message - 1,
                    shared->err.message);
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    proxy *self = state;
    const wfx_exchange *exchange = &self->supervisor.exchange;
    for (uint32_t done = 0, count; done < frames; done += count) {
        count = (uint32_t)wfx_min(frames - done, exchange->max_frames);
        const bool answered = call_child(self, wfx_bus_skip(in, done), count);
        if (!answered || exchange->shared->status != WFX_OK)
            return explain(self, answered, err);
        copy_bus(wfx_bus_skip(out, done), wfx_exchange_bus(exchange->out, out.domain, count),
                 count);
    }
    return WFX_OK;
}

/* The child serves the plugin by itself. */
static bool serve(void *state)
{
    return ((proxy *)state)->supervisor.exchange.shared->latency_moved != 0;
}

/* The host may have changed its working folder since the child was started. */
static wfx_status save_state(void *state, const char *path, wfx_error *err)
{
    char folder[PATH_MAX] = "", absolute[2 * PATH_MAX];
    if (*path != '/' && !getcwd(folder, sizeof folder))
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot write the state: %s; give its full path",
                        path, strerror(errno));
    snprintf(absolute, sizeof absolute, "%s%s%s", folder, *folder ? "/" : "", path);
    wfx_child_request request = {.message = {.type = WFX_REQUEST_SAVE}};
    wfx_message_text(&request.message, &(const char *){absolute});
    const wfx_status status = wfx_supervisor_ask(&((proxy *)state)->supervisor, &request, err);
    wfx_message_release(&request.message);
    return status;
}

static void set_deadline(void *state, double seconds)
{
    proxy *self = state;
    self->deadline_seconds = seconds;
    atomic_store_explicit(&self->supervisor.has_deadline, seconds < INFINITY, memory_order_relaxed);
}

static bool take_news(void *state, wfx_sandbox_news *out)
{
    return wfx_supervisor_take_news(&((proxy *)state)->supervisor, out);
}

const wfx_sandbox_path wfx_remote_path = {{.plan = plan,
                                           .start = start,
                                           .process = process,
                                           .stop = stop,
                                           .glide = glide,
                                           .set_tempo = set_tempo,
                                           .midi = midi,
                                           .locate = locate,
                                           .serve = serve,
                                           .save_state = save_state},
                                          set_deadline,
                                          take_news};

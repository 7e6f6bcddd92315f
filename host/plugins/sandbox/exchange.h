/* The memory that the host's audio thread shares with a child's, and how they take turns to use it.
 * The host writes a call and asks; the child runs it and answers.
 *
 * Live, the call is much like one within the process. The child's thread is kept on the caller's
 * core, so no idle core has to wake and the samples stay in cache. The caller waits for a
 * priority-inheriting lock that it has marked as owned by the child, so the kernel runs the child
 * at the caller's priority until it answers, dies or misses the deadline, and no longer. */
#ifndef WFX_PLUGINS_SANDBOX_EXCHANGE_H
#define WFX_PLUGINS_SANDBOX_EXCHANGE_H

#include <sys/types.h>

#include "host/plugins/adapter_path.h"

/* A call of the path's that comes before process(). */
typedef struct wfx_command {
    enum { WFX_COMMAND_LOCATE, WFX_COMMAND_GLIDE, WFX_COMMAND_TEMPO, WFX_COMMAND_MIDI } type;
    uint32_t param, frames;
    uint8_t midi[3];
    int64_t frame;
    double number; /* the beats, the value or the tempo */
} wfx_command;

/* The plugin can overwrite any of this, so the host takes no size or index from it. */
typedef struct wfx_shared {
    atomic_uint asked, answered; /* counts of calls, and futexes */
    atomic_uint lock;            /* a futex that holds a thread's id */
    atomic_bool is_awaited;      /* the host sleeps on `answered` */
    atomic_uint progress;        /* incremented for each of the plugin's blocks */
    atomic_uint latency_moved;   /* as the path's serve() last said */

    /* The call. */
    int core; /* to run on, or -1 for any */
    wfx_domain domain;
    uint32_t frames, command_count;

    /* The answer. */
    wfx_status status;
    wfx_error err;
} wfx_shared;

typedef struct wfx_exchange {
    wfx_shared *shared;
    wfx_command *commands;
    size_t bytes, max_commands;
    uint32_t max_frames;
    wfx_bus in, out; /* with room for either domain */
} wfx_exchange;

/* Maps a memfd, which it makes large enough. `max_frames` is the longest call of the path.
 * Errors: WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_exchange_map(wfx_exchange *self, int file, const wfx_adapted *adapted,
                            uint32_t max_frames, wfx_error *err);

/* Accepts one that is zeroed. [set-up] */
void wfx_exchange_unmap(wfx_exchange *self);

/* One of the two buses, for a call of `frames`. */
static inline wfx_bus wfx_exchange_bus(wfx_bus bus, wfx_domain domain, uint32_t frames)
{
    bus.domain = domain;
    bus.stride = frames;
    return bus;
}

/* The host's side. `thread` is the child's audio thread, or 0 while there is none. */

/* Whether the child has finished with the last call. [any thread] */
bool wfx_exchange_is_idle(const wfx_exchange *self, pid_t thread);

/* Asks an idle child, and returns whether it answered by the deadline, which is on wfx_seconds() or
 * INFINITY. It gives up once *thread changes. [audio-thread] */
bool wfx_exchange_ask(const wfx_exchange *self, const _Atomic pid_t *thread,
                      double deadline_seconds);

/* Ends such a wait, once *thread has been changed. [any thread] */
void wfx_exchange_interrupt(const wfx_exchange *self);

/* The child's side. */

/* Forgets a call that an earlier child left unanswered. */
void wfx_exchange_clear(const wfx_exchange *self);

/* Sleeps until it is asked, and returns the count to answer with. */
unsigned wfx_exchange_await(const wfx_exchange *self);
void wfx_exchange_answer(const wfx_exchange *self, unsigned count, pid_t thread);

/* Wakes wfx_exchange_await(), as asking does. */
void wfx_exchange_post(const wfx_exchange *self);

#endif

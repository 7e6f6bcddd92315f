/* A child process, as the host sees it: starting it, asking it things, and ending it. One thread
 * at a time may use it. [set-up] */
#ifndef WFX_PLUGINS_SANDBOX_CHILD_H
#define WFX_PLUGINS_SANDBOX_CHILD_H

#include "host/graph/phrase.h"
#include "host/plugins/sandbox/message.h"

enum {
    WFX_CHILD_SOCKET = 3, /* in the child */
    WFX_HANG_SECONDS = 10,
};

typedef struct wfx_child wfx_child;

/* `title` is for ps to show. On failure *out is NULL. Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_child_spawn(const char *title, wfx_child **out, wfx_error *err);

typedef struct wfx_child_request {
    wfx_message message;          /* which the answer replaces; the caller releases it */
    const char *title;            /* of the plugin, for errors */
    unsigned timeout_seconds;     /* without a reply; 0 for WFX_HANG_SECONDS */
    const atomic_bool *cancelled; /* may be NULL */

    /* Each may be NULL. They receive the replies that come before the answer. */
    const wfx_host *host;
    const wfx_tracer *tracer;
} wfx_child_request;

/* A child that does not answer is killed. Errors: its own, and wfx_child_fail()'s. */
wfx_status wfx_child_ask(wfx_child *self, wfx_child_request *request, wfx_error *err);

/* poll() finds it hung up once the child has gone. */
int wfx_child_socket(const wfx_child *self);

/* False, too, in a fork of the process that started it. */
bool wfx_child_is_alive(const wfx_child *self);

/* Kills the child and all that it started, unless that was done, and passes on its last output.
 * Returns the cause of its exit, such as "crashed (Aborted)". `hung_seconds` is 0 unless it
 * hung. */
wfx_phrase wfx_child_kill(wfx_child *self, unsigned hung_seconds);

/* Sets the error for a child that exited with this cause. Returns WFX_ERR_CONTENT. */
wfx_status wfx_child_fail(const char *title, const char *exit_cause, wfx_error *err);

/* Kills it too. Accepts NULL. */
void wfx_child_destroy(wfx_child *self);

#endif

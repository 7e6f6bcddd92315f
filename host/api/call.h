/* The border between a program and the library: the program's locale stays outside, and the reason
 * for a failure is kept for wfx_last_error(). */
#ifndef WFX_API_CALL_H
#define WFX_API_CALL_H

#include <locale.h>

#include <warpfx/warpfx.h>

#include "host/base/listener.h"

typedef struct wfx_call {
    locale_t outer; /* the thread's own, to go back to */
    wfx_error err;
} wfx_call;

/* Until the call ends, this thread reads and writes numbers and letter case as in the C locale. */
void wfx_call_begin(wfx_call *call);

/* Returns the status. */
wfx_status wfx_call_end(wfx_call *call, wfx_status status);

/* Keeps the message if the status is a failure, and returns the status. */
wfx_status wfx_call_result(wfx_status status, const wfx_error *err);

/* Fails with WFX_ERR_ARGUMENT, on behalf of a function that was given NULL. */
wfx_status wfx_call_refuse_null(const char *function);

/* The program's handler of messages. */
typedef struct wfx_audience {
    wfx_message_handler *handler;
    void *context;
    const wfx_call *call; /* the one in progress, whose outer locale the handler gets back */
} wfx_audience;

/* Borrows the audience. */
wfx_listener wfx_audience_listener(wfx_audience *audience);

#endif

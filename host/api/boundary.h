/* What every public function does on entry and exit: it switches to the C locale and back, and
 * keeps the reason for a failure for wfx_last_error(). */
#ifndef WFX_API_BOUNDARY_H
#define WFX_API_BOUNDARY_H

#include <locale.h>

#include <warpfx/warpfx.h>

#include "host/base/listener.h"

typedef struct wfx_api_call {
    locale_t outer; /* the caller's locale, which is restored at the end */
    wfx_error err;
} wfx_api_call;

/* Until the call ends, this thread reads and writes numbers and letter case as in the C locale. */
void wfx_api_call_begin(wfx_api_call *call);

/* Returns the status. */
wfx_status wfx_api_call_end(wfx_api_call *call, wfx_status status);

/* Keeps the message if the status is a failure, and returns the status. */
wfx_status wfx_api_call_result(wfx_status status, const wfx_error *err);

/* Fails with a message that is a constant, and so allocates nothing. */
wfx_status wfx_api_call_refuse(wfx_status status, const char *message);

/* Fails with WFX_ERR_ARGUMENT, on behalf of a function that was given NULL. */
wfx_status wfx_api_call_refuse_null(const char *function);

/* Whether the array and all of its channel pointers are non-NULL. */
static inline bool wfx_has_channels(const float *const *buffers, uint32_t channels)
{
    for (uint32_t channel = 0; buffers && channel < channels; channel++)
        if (!buffers[channel])
            return false;
    return buffers;
}

/* The program's handler of messages. */
typedef struct wfx_message_sink {
    wfx_message_handler *handler;
    void *context;
    const wfx_api_call *call; /* the current call; the handler runs in the caller's locale */
    bool hides_notes;
} wfx_message_sink;

/* Borrows the sink. */
wfx_listener wfx_message_sink_listener(wfx_message_sink *sink);

#endif

#include "host/api/boundary.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/c_locale.h"

/* Messages are on the heap, since a library that is loaded with dlopen() gets very little static
 * thread storage. A pthread key frees a thread's last message. The TLS model is initial-exec,
 * because the others may allocate the first time that a call fails on the audio thread. */
static _Thread_local __attribute__((tls_model("initial-exec"))) const char *last_error = "";
static pthread_key_t message_key;
static bool has_message_key;

static void create_message_key(void)
{
    has_message_key = pthread_key_create(&message_key, free) == 0;
}

const char *wfx_version(void)
{
    return WFX_VERSION;
}

const char *wfx_last_error(void)
{
    return last_error;
}

static void keep_message(const char *message)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_message_key);
    last_error = "out of memory, even for the message";
    if (!has_message_key)
        return;
    char *old = pthread_getspecific(message_key), *copy = strdup(message);
    if (copy && pthread_setspecific(message_key, copy) == 0) {
        last_error = copy;
        free(old);
    } else {
        free(copy);
    }
}

void wfx_api_call_begin(wfx_api_call *call)
{
    call->outer = uselocale(wfx_c_locale());
}

wfx_status wfx_api_call_end(wfx_api_call *call, wfx_status status)
{
    uselocale(call->outer);
    return wfx_api_call_result(status, &call->err);
}

wfx_status wfx_api_call_result(wfx_status status, const wfx_error *err)
{
    if (status != WFX_OK)
        keep_message(err->message);
    return status;
}

wfx_status wfx_api_call_refuse_null(const char *function)
{
    wfx_error err;
    wfx_error_set(&err, "%s() was given NULL; check the result of the call that made its arguments",
                  function);
    return wfx_api_call_result(WFX_ERR_ARGUMENT, &err);
}

wfx_status wfx_api_call_refuse(wfx_status status, const char *message)
{
    last_error = message;
    return status;
}

static void relay(void *context, wfx_severity severity, const char *line)
{
    const wfx_message_sink *sink = context;
    if (severity == WFX_NOTE && sink->hides_notes)
        return;
    locale_t inner = uselocale(sink->call->outer);
    sink->handler(sink->context, severity == WFX_WARNING ? WFX_MESSAGE_WARNING : WFX_MESSAGE_NOTE,
                  line);
    uselocale(inner);
}

wfx_listener wfx_message_sink_listener(wfx_message_sink *sink)
{
    return (wfx_listener){sink->handler ? relay : NULL, sink};
}

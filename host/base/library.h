/* Helpers for calling the public API: they turn its errors and messages into wfx_error and
 * wfx_listener. */
#ifndef WFX_BASE_LIBRARY_H
#define WFX_BASE_LIBRARY_H

#include <warpfx/warpfx.h>

#include "host/base/listener.h"

/* Returns the status, with the library's message in `err` if it is a failure. */
static inline wfx_status wfx_checked(wfx_status status, wfx_error *err)
{
    if (status != WFX_OK)
        wfx_error_set(err, "%s", wfx_last_error());
    return status;
}

/* Sets an option, unless *status is already a failure. */
WFX_PRINTF(4, 5)
static inline void wfx_config_put(wfx_config *config, wfx_status *status, const char *option,
                                  const char *format, ...)
{
    char value[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    if (*status == WFX_OK)
        *status = wfx_config_set(config, option, value);
}

/* A wfx_message_handler whose context is a wfx_listener. */
static inline void wfx_relay_message(void *listener, wfx_message_kind kind, const char *line)
{
    wfx_tell(*(const wfx_listener *)listener, kind == WFX_MESSAGE_WARNING ? WFX_WARNING : WFX_NOTE,
             "%s", line);
}

static inline uint64_t wfx_figure_of(const wfx_processor *processor, wfx_figure figure)
{
    uint64_t value;
    wfx_processor_peek(processor, figure, &value);
    return value;
}

#endif

#include "host/base/listener.h"

void wfx_tell(wfx_listener listener, wfx_severity severity, const char *format, ...)
{
    if (!listener.hear)
        return;
    wfx_error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    listener.hear(listener.context, severity, line.message);
}

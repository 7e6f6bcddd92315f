/* Warnings that wait to be fetched. */
#include <stdlib.h>
#include <string.h>

#include "host/api/boundary.h"

/* The log is limited, because a batch may give the same warning for a million clips. */
enum { MAX_LINES = 32 };

struct wfx_log {
    char *lines[MAX_LINES];
    size_t count;
    char *taken;
};

wfx_status wfx_log_create(wfx_log **out)
{
    if (!out)
        return wfx_api_call_refuse_null(__func__);
    wfx_error err;
    *out = calloc(1, sizeof **out);
    return wfx_api_call_result(*out ? WFX_OK : wfx_out_of_memory(&err), &err);
}

void wfx_log_keep(void *log, wfx_message_kind kind, const char *line)
{
    wfx_log *self = log;
    if (kind == WFX_MESSAGE_WARNING && self->count < MAX_LINES &&
        (self->lines[self->count] = strdup(line)))
        self->count++;
}

const char *wfx_log_take(wfx_log *log)
{
    if (!log || log->count == 0)
        return NULL;
    free(log->taken);
    log->taken = log->lines[0];
    memmove(log->lines, log->lines + 1, --log->count * sizeof *log->lines);
    return log->taken;
}

void wfx_log_destroy(wfx_log *log)
{
    if (!log)
        return;
    while (log->count > 0)
        free(log->lines[--log->count]);
    free(log->taken);
    free(log);
}

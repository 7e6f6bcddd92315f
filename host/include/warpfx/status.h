/* How every warpfx function fails: a status for the program and a sentence for the user. */
#ifndef WARPFX_STATUS_H
#define WARPFX_STATUS_H

#include <stdarg.h>
#include <stdio.h>

#define WFX_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

typedef enum wfx_status {
    WFX_OK,
    WFX_ERR_ARGUMENT, /* the caller's own words or values are wrong */
    WFX_ERR_CONTENT,  /* a file holds, or a chain asks for, something unusable */
    WFX_ERR_FILE,     /* a file cannot be opened, read or written */
    WFX_ERR_MEMORY,   /* on the host or on a device */
    WFX_ERR_DEVICE,   /* a GPU is absent, or failed */
    WFX_ERR_CANCELLED,
} wfx_status;

/* Names the file or effect, the cause and the way out. It may quote the user's bytes as they are,
 * so whoever prints it escapes it. */
typedef struct wfx_error {
    char message[2048];
} wfx_error;

WFX_PRINTF(2, 3) static inline void wfx_error_set(wfx_error *err, const char *format, ...)
{
    /* Formatted aside, so that a message can wrap the one that it replaces. */
    wfx_error next;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next.message, sizeof next.message, format, arguments);
    va_end(arguments);
    *err = next;
}

/* Sets the message and yields the status. A macro, so that analysers see which status it is. */
#define wfx_fail(err, status, ...) (wfx_error_set((err), __VA_ARGS__), (status))

static inline wfx_status wfx_out_of_memory(wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_MEMORY, "out of memory; close other programs or shrink the job");
}

#endif

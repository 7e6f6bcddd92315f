/* What the host does for effects: memory, threads, files and messages. */
#ifndef WARPFX_HOST_H
#define WARPFX_HOST_H

#include <warpfx/bus.h>
#include <warpfx/status.h>

/* A whole sound in memory. Release `memory` with the host's release(). */
typedef struct wfx_clip {
    void *memory;
    wfx_bus bus; /* float64, inside `memory` */
    size_t frames;
    uint32_t rate_hz;
} wfx_clip;

typedef enum wfx_severity { WFX_NOTE, WFX_WARNING } wfx_severity;

/* `thread` is below the host's thread count, and no two running tasks share it. */
typedef void wfx_task(void *context, size_t index, unsigned thread);

/* Outlives every effect that it is given to. */
typedef struct wfx_host wfx_host;
struct wfx_host {
    unsigned threads;

    /* Zeroed and aligned to 64 bytes, or NULL. release() accepts NULL. [set-up] */
    void *(*allocate)(size_t bytes);
    void (*release)(void *memory);

    /* Runs task for each index below count, on any of the threads, and returns when all are done.
     * A task may not call it. */
    void (*parallel)(const wfx_host *host, size_t count, wfx_task *task, void *context);

    /* Reads a file of 1 to 2^24 finite frames. On failure *out is empty.
     * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. [set-up] */
    wfx_status (*read_clip)(const wfx_host *host, const char *path, wfx_clip *out, wfx_error *err);

    /* Resamples at unchanged amplitude, keeping the filter's ringing before and after the sound:
     * frame *lead_frames of the result is frame 0 of the clip. On failure *out is empty.
     * Errors: WFX_ERR_MEMORY. [set-up] */
    wfx_status (*resample_clip)(const wfx_host *host, const wfx_clip *clip, uint32_t rate_hz,
                                wfx_clip *out, size_t *lead_frames, wfx_error *err);

    /* Reads a file of at most 1 MiB as a string, less any UTF-8 byte order mark.
     * Release it with release(). On failure *out is NULL.
     * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. [set-up] */
    wfx_status (*read_text)(const char *path, char **out, wfx_error *err);

    /* Tells the user one line, under the effect's id. [set-up] */
    WFX_PRINTF(3, 4)
    void (*tell)(const wfx_host *host, wfx_severity severity, const char *format, ...);
};

#endif

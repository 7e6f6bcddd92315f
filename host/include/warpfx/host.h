/* What the host does for effects: memory, threads, files and messages. */
#ifndef WARPFX_HOST_H
#define WARPFX_HOST_H

#include <warpfx/bus.h>
#include <warpfx/layout.h>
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

/* How a filter with no header is stored: as its name suggests, as one number to a line, or as raw
 * little-endian samples. */
typedef enum wfx_taps_format {
    WFX_TAPS_AUTO,
    WFX_TAPS_TEXT,
    WFX_TAPS_PCM16,
    WFX_TAPS_PCM24,
    WFX_TAPS_PCM32,
    WFX_TAPS_FLOAT,
    WFX_TAPS_DOUBLE,
} wfx_taps_format;

/* Creates the object for share(). After a failure there is nothing to release. */
typedef wfx_status wfx_maker(void *argument, void **out, wfx_error *err);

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

    /* The rest is since version 3 of the ABI. */

    /* read_clip(), which also reads one channel from a file that is not named as a sound file. Its
     * rate_hz is 0 if the file states none. *layout is what the file says of its channels.
     * [set-up] */
    wfx_status (*read_taps)(const wfx_host *host, const char *path, wfx_taps_format format,
                            wfx_clip *out, wfx_layout *layout, wfx_error *err);

    /* Returns the object that `make` created for an equal key, if an instance still uses it, and
     * otherwise calls `make`. So constants such as an IR's spectra are computed and held once. The
     * key is copied and compared as bytes. On failure *out is NULL. Errors: WFX_ERR_MEMORY, and
     * make's. [set-up] */
    wfx_status (*share)(const wfx_host *host, const void *key, size_t key_bytes, wfx_maker *make,
                        void *argument, void **out, wfx_error *err);

    /* Gives up a shared object. Returns true to its last user, who must then destroy it. Accepts
     * NULL. [set-up] */
    bool (*unshare)(const wfx_host *host, const void *shared);
};

#endif

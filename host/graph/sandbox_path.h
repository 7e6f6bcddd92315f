/* How the engine runs a plugin that lives in a child process. */
#ifndef WFX_GRAPH_SANDBOX_PATH_H
#define WFX_GRAPH_SANDBOX_PATH_H

#include <warpfx/plugin.h>

/* A change in a live plugin's status: it was lost, or has been restarted. */
typedef struct wfx_sandbox_news {
    bool is_back;
    wfx_error loss; /* if it is not: its name and what happened */
} wfx_sandbox_news;

typedef struct wfx_sandbox_path {
    /* For either domain on the host. Its process() fails if the child gives no answer, and `out` is
     * then unwritten. Live, it sets no message, and a child that is gone is started again. */
    wfx_path path;

    /* Live: until when process() may wait, by wfx_seconds(). With INFINITY it waits as it does
     * offline. [audio-thread] */
    void (*set_deadline)(void *state, double seconds);

    /* Takes the oldest, or returns false. [control-thread] */
    bool (*take_news)(void *state, wfx_sandbox_news *out);
} wfx_sandbox_path;

#endif

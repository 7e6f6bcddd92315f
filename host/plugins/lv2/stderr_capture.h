/* lilv and its parser report only by printing, so standard error is redirected while they read. */
#ifndef WFX_PLUGINS_LV2_STDERR_CAPTURE_H
#define WFX_PLUGINS_LV2_STDERR_CAPTURE_H

typedef struct wfx_stderr_capture {
    int caught, standard_error; /* descriptors, or -1 */
    char first_line[512];       /* once released; empty if nothing was said */
} wfx_stderr_capture;

/* [set-up] */
void wfx_stderr_capture_begin(wfx_stderr_capture *capture);
void wfx_stderr_capture_end(wfx_stderr_capture *capture);

#endif

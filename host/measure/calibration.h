/* A microphone's own frequency response, from its maker's file, and the filter that undoes it. */
#ifndef WFX_MEASURE_CALIBRATION_H
#define WFX_MEASURE_CALIBRATION_H

#include <stdint.h>

#include <warpfx/status.h>

/* free() the points. */
typedef struct wfx_calibration {
    struct wfx_calibration_point {
        double hz, db;
    } * points; /* by rising frequency */
    size_t count;
} wfx_calibration;

/* Lines of a frequency, a level and perhaps a phase, under any heading.
 * Errors: WFX_ERR_CONTENT, and those of wfx_text_read(). */
wfx_status wfx_calibration_read(const char *path, wfx_calibration *out, wfx_error *err);

/* Subtracts the curve in place, with minimum phase, which is how a microphone adds it. The curve is
 * level beyond its ends. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_calibration_apply(const wfx_calibration *calibration, double *response,
                                 size_t frames, uint32_t rate_hz, wfx_error *err);

#endif

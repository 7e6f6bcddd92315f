/* From a sweep and a recording of it to an impulse response. */
#ifndef WFX_MEASURE_MEASUREMENT_H
#define WFX_MEASURE_MEASUREMENT_H

#include "host/measure/calibration.h"
#include "host/measure/timing.h"

typedef struct wfx_measurement_job {
    const wfx_sweep *sweep;
    const char *recording_path;
    const uint32_t *channels; /* of the recording, from 0; NULL for all */
    uint32_t channel_count;
    const wfx_calibration *calibrations; /* none, one for all inputs, or one for each */
    size_t calibration_count;
    size_t pause_frames; /* the longest response, where the sweep has no pause to say it */
    wfx_listener listener;
} wfx_measurement_job;

/* From one output to one input. */
typedef struct wfx_measured_path {
    bool heard;                        /* if not, it is silence, and the rest is not set */
    size_t arrival_frame, start_frame; /* as in wfx_arrival */
    double gain_db;                    /* for white noise */
    double snr_db;                     /* of its peak over the noise */
} wfx_measured_path;

/* Release it with wfx_measurement_release(). */
typedef struct wfx_measurement {
    /* At the sweep's rate. Channel `output * inputs + input` is that path. */
    wfx_clip response;
    wfx_measured_path *paths;
    uint32_t outputs, inputs;
    wfx_timing timing;
    double delay_seconds; /* from the recording's start, less the sweep's, to the first arrival */
    bool cut_short;       /* the response outlasted the pause */
} wfx_measurement;

/* The checks that need no recording. Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_measurement_check(uint32_t outputs, uint32_t inputs, size_t calibrations,
                                 wfx_error *err);

/* Errors: WFX_ERR_CONTENT if the recording clips, lacks some of the sweep, or has nothing from an
 * output; WFX_ERR_ARGUMENT; those of wfx_clip_read(). */
wfx_status wfx_measure(const wfx_measurement_job *job, wfx_measurement *out, wfx_error *err);

/* Call it even after a failure. */
void wfx_measurement_release(wfx_measurement *measurement);

#endif

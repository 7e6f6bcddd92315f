/* The control loop of drift.h. From the error in the delay between two cards, it finds how much
 * faster than nominal the input must be read.
 *
 * It is a PI controller with the gains of a least-squares line through its last `memory_seconds` of
 * errors. The memory starts short, to lock quickly, and grows to a minute, so that the jitter of
 * callbacks moves the sound by less than a nanosecond. [one thread] */
#ifndef WFX_DRIVERS_DRIFT_LOOP_H
#define WFX_DRIVERS_DRIFT_LOOP_H

typedef struct wfx_drift_loop {
    double interval_seconds; /* between updates */
    double memory_seconds;
    double smoothed_seconds[2]; /* the error, after each of two low-pass poles */
    double offset;              /* the integral: the input's clock over the output's, less 1 */
    double speed;               /* the result, near 1 */
} wfx_drift_loop;

wfx_drift_loop wfx_drift_loop_start(double interval_seconds);

/* The error is positive if the delay is too long. */
void wfx_drift_loop_update(wfx_drift_loop *loop, double error_seconds);

/* For when the error has been removed by a jump. The offset is kept, but trusted less. */
void wfx_drift_loop_restart(wfx_drift_loop *loop);

#endif

/* The energy decay curve of an impulse response, without its noise (ISO 3382-1, 5.3.3). */
#ifndef WFX_ANALYSIS_DECAY_H
#define WFX_ANALYSIS_DECAY_H

#include <stddef.h>

/* Where the decay meets the noise. */
typedef struct wfx_truncation {
    size_t frames;      /* before it; at least 1 */
    double noise_power; /* the mean square of the noise */
    double lost_energy; /* that the decay would have had from there on */
} wfx_truncation;

/* The length of a response without its fade-out, if it has one. The noise must be measured before
 * that, or it would seem lower than it is. */
size_t wfx_frames_before_fade(const double *response, size_t frames);

/* Finds the truncation point by Lundeby's iteration, which begins with averages of
 * `interval_frames`. A response that does not decay is kept whole, and its lost energy is taken to
 * equal its own. */
wfx_truncation wfx_decay_truncate(const double *response, size_t frames, size_t interval_frames);

/* Schroeder's backward integral, in place: each sample becomes the energy that is left. */
void wfx_decay_integrate(double *response, wfx_truncation truncation);

/* The frames to fall 60 dB, by a least-squares line through that curve between two levels.
 * NaN if it does not reach the lower, or passes both at once. */
double wfx_decay_frames(const double *curve, size_t frames, double from_db, double to_db);

#endif

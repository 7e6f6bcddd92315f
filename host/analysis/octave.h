/* The octave filters of IEC 61260: Butterworth band passes, with midband frequencies in base ten.
 */
#ifndef WFX_ANALYSIS_OCTAVE_H
#define WFX_ANALYSIS_OCTAVE_H

#include <stddef.h>
#include <stdint.h>

enum { WFX_MAX_OCTAVES = 9, WFX_OCTAVE_ORDER = 6 }; /* from 63 Hz to 16 kHz */

typedef struct wfx_octave {
    uint32_t nominal_hz;
    double width_hz;
    double noise_gain;  /* the energy of its own impulse response */
    size_t ring_frames; /* after which that has died away */
    struct wfx_octave_section {
        double gain, a1, a2; /* gain (1 - z^-2) / (1 + a1 z^-1 + a2 z^-2) */
    } sections[WFX_OCTAVE_ORDER];
} wfx_octave;

/* Those that lie wholly under half the rate. */
size_t wfx_octave_count(uint32_t rate_hz);

wfx_octave wfx_octave_design(size_t index, uint32_t rate_hz);

/* Writes `out_frames`, for an input that silence follows. */
void wfx_octave_filter(const wfx_octave *octave, const double *in, size_t in_frames, double *out,
                       size_t out_frames);

#endif

/* The one setting of libsoxr that warpfx uses: very high quality, linear phase, float64. */
#ifndef WFX_IO_RESAMPLER_H
#define WFX_IO_RESAMPLER_H

#include <soxr.h>
#include <stdbool.h>
#include <stdint.h>

/* Takes planar or interleaved input, and gives interleaved output. NULL if there is no memory. */
static inline soxr_t wfx_resampler_create(uint32_t from_hz, uint32_t to_hz, uint32_t channels,
                                          bool planar)
{
    const soxr_io_spec_t layout =
        soxr_io_spec(planar ? SOXR_FLOAT64_S : SOXR_FLOAT64_I, SOXR_FLOAT64_I);
    const soxr_quality_spec_t quality =
        soxr_quality_spec(SOXR_VHQ | SOXR_LINEAR_PHASE,
                          SOXR_ROLLOFF_NONE | SOXR_DOUBLE_PRECISION | SOXR_HI_PREC_CLOCK);
    const soxr_runtime_spec_t one_thread = soxr_runtime_spec(1);
    return soxr_create(from_hz, to_hz, channels, NULL, &layout, &quality, &one_thread);
}

/* The length at another rate, to the nearest frame. */
static inline uint64_t wfx_resampled_frames(uint64_t frames, uint32_t from_hz, uint32_t to_hz)
{
    return frames / from_hz * to_hz + (frames % from_hz * to_hz + from_hz / 2) / from_hz;
}

#endif

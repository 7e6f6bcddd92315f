#include "effects/eq/warnings.h"

#include <math.h>

uint64_t wfx_cascade_tail_frames(const wfx_cascade *cascade, const wfx_host *host)
{
    const uint32_t rate_hz = cascade->stream.rate_hz;
    const double ring_frames = wfx_bands_ring_frames(cascade->bands, cascade->count, rate_hz);
    const double max_frames = (double)WFX_EQ_MAX_TAIL_SECONDS * rate_hz;
    if (ring_frames > max_frames)
        host->tell(host, WFX_WARNING,
                   "rings for %.3g s, and its tail is cut after %d; option 'tail' keeps more",
                   ring_frames / rate_hz, WFX_EQ_MAX_TAIL_SECONDS);
    return (uint64_t)fmin(ring_frames, max_frames);
}

void wfx_warn_of_high_bands(const wfx_host *host, const char *subject, uint32_t rate_hz,
                            double left_out_hz, double reaching_hz)
{
    if (left_out_hz != 0)
        host->tell(
            host, WFX_WARNING,
            "%s: bands from %g Hz up are left out, as the sound ends at half its rate, %g Hz",
            subject, left_out_hz, rate_hz / 2.0);
    if (reaching_hz != 0)
        host->tell(host, WFX_NOTE,
                   "%s: the band at %g Hz keeps only its effect below half the rate, %g Hz",
                   subject, reaching_hz, rate_hz / 2.0);
}

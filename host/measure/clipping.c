#include "host/measure/clipping.h"

#include <math.h>

#include "host/analysis/sums.h"

enum { LEAST_FLAT_TOPS = 8 };

/* A slow wave is flat on top too, once it is rounded, but it gets there by one step of the format.
 * A clipped wave has a corner. */
static const double least_corner_share = 2e-3, least_corner = 8.0 / 32768;

bool wfx_is_clipped(const double *samples, size_t frames)
{
    const double peak = frames ? fabs(samples[wfx_peak_frame(samples, frames)]) : 0;
    const double corner = fmax(least_corner_share * peak, least_corner);
    size_t flat_tops = 0;
    for (const double *x = samples; x + 3 < samples + frames; x++)
        flat_tops +=
            fabs(x[1]) > 0.999 * peak && x[1] == x[2] && x[2] == x[3] && fabs(x[1] - x[0]) > corner;
    return flat_tops >= LEAST_FLAT_TOPS;
}

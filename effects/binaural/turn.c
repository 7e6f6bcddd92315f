#include "effects/binaural/turn.h"

void wfx_turn_add_taps(const wfx_rings *rings, turn_source source, size_t ear, double yaw,
                       double weight, double *taps)
{
    if (source.ring == TURN_NO_RING)
        return;
    const long azimuth = source.azimuth - (long)floor(yaw);
    const double *here = wfx_ring_taps(rings, (size_t)source.ring, azimuth, ear);
    const double *next = wfx_ring_taps(rings, (size_t)source.ring, azimuth - 1, ear);
    const double share = yaw - floor(yaw);
    for (size_t i = 0; i < rings->frames; i++)
        taps[i] += weight * (here[i] + share * (next[i] - here[i]));
}

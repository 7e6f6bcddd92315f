#include "host/control/tap_tempo.h"

#include <math.h>
#include <string.h>

/* Anything shorter is a switch that bounces, and anything longer is a pause. */
static const double shortest_beat_seconds = 60.0 / 400, longest_beat_seconds = 60.0 / 30;

/* A beat that differs by more than this factor from those before it begins a new tempo. */
static const double most_drift = 1.25;

static double mean_beat_seconds(const wfx_tap_tempo *taps)
{
    return (taps->seconds[taps->count - 1] - taps->seconds[0]) / (double)(taps->count - 1);
}

static void keep_last(wfx_tap_tempo *taps, size_t count)
{
    memmove(taps->seconds, taps->seconds + taps->count - count, count * sizeof *taps->seconds);
    taps->count = count;
}

double wfx_tap_tempo_tap(wfx_tap_tempo *taps, double seconds)
{
    const double beat = taps->count ? seconds - taps->seconds[taps->count - 1] : INFINITY;
    if (beat < shortest_beat_seconds)
        return 0;
    if (beat > longest_beat_seconds)
        keep_last(taps, 0);
    else if (taps->count > 1 && fabs(log(beat / mean_beat_seconds(taps))) > log(most_drift))
        keep_last(taps, 1);
    else if (taps->count > WFX_AVERAGED_BEATS)
        keep_last(taps, WFX_AVERAGED_BEATS);
    taps->seconds[taps->count++] = seconds;
    return taps->count > 1 ? round(10 * 60 / mean_beat_seconds(taps)) / 10 : 0;
}

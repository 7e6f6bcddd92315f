#include "host/base/tail.h"

#include <math.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/silence.h"

/* Up to -80 dBFS, a sound that has stopped decaying is taken for a plugin's noise or DC. */
static const double faint = 1e-4;

/* The peaks of steady noise differ by less from one second to another. */
static const double steady_ratio = 1.5;

/* A gap is measured in this many pieces. For a plugin, each lasts a second. */
enum { PIECES = 10 };

static double peak_of(wfx_bus bus, size_t frames)
{
    double peak = 0;
    for (size_t channel = 0; channel < bus.channels; channel++)
        for (size_t i = 0; i < frames; i++)
            peak = fmax(peak, fabs(wfx_bus_sample(bus, channel, i)));
    return peak;
}

/* The peak of the gap's second half if all its pieces have about the same peak, unlike a decay or
 * sparse echoes; otherwise 0. */
static double steady_peak(const wfx_tail *tail)
{
    const size_t second_frames = tail->gap_frames / PIECES;
    double least = INFINITY, most = 0;
    for (size_t second = PIECES / 2; second < PIECES; second++) {
        const double peak =
            peak_of(wfx_bus_skip(tail->held, second * second_frames), second_frames);
        least = fmin(least, peak);
        most = fmax(most, peak);
    }
    return most > WFX_SILENCE && most <= steady_ratio * least ? most : 0;
}

/* `bus` may be a later part of what is held. */
static void hold(wfx_tail *tail, wfx_bus bus, size_t frames)
{
    const size_t bytes = wfx_sample_bytes(bus.domain);
    for (size_t channel = 0; channel < bus.channels; channel++)
        memmove((char *)tail->held.f32 + (channel * tail->held.stride + tail->held_frames) * bytes,
                (const char *)bus.f32 + (bus.offset + channel * bus.stride) * bytes,
                frames * bytes);
    tail->held_frames += frames;
}

/* Writes the first of the held frames, as far as the cap allows. */
static wfx_status release(wfx_tail *tail, size_t frames, wfx_error *err)
{
    const size_t allowed = wfx_min(frames, tail->cap_end - tail->sound_end);
    const size_t rest = tail->held_frames - allowed;
    const wfx_status status = tail->write(tail->writer, tail->held, allowed, err);
    tail->sound_end += allowed;
    tail->cut = allowed < frames;
    tail->ended = tail->ended || tail->cut;
    tail->held_frames = 0;
    hold(tail, wfx_bus_skip(tail->held, allowed), rest);
    return status;
}

/* Judges only whole gaps, so that the end never depends on how the sound was cut into blocks. */
static wfx_status listen(wfx_tail *tail, wfx_bus bus, size_t frames, wfx_error *err)
{
    const size_t earlier = tail->held_frames, loud = wfx_bus_last_above(bus, frames, faint);
    hold(tail, bus, frames);
    if (loud)
        return release(tail, earlier + loud, err);
    if (tail->held_frames < tail->gap_frames)
        return WFX_OK;

    tail->floor_peak = tail->is_cap ? steady_peak(tail) : 0;
    const size_t sounding = wfx_bus_last_above(tail->held, tail->held_frames,
                                               fmax(WFX_SILENCE, steady_ratio * tail->floor_peak));
    tail->ended = tail->floor_peak > 0 || sounding == 0;
    return release(tail, sounding, err);
}

wfx_status wfx_tail_pass(wfx_tail *tail, wfx_bus bus, size_t *frames, wfx_error *err)
{
    const uint64_t first = tail->position;
    const size_t count = *frames;
    tail->position += count;
    if (tail->position <= tail->sound_end)
        return WFX_OK;

    *frames = 0;
    size_t done = wfx_max(tail->sound_end, first) - first;
    wfx_status status = tail->write(tail->writer, bus, done, err);
    while (status == WFX_OK && done < count && !tail->ended) {
        const size_t piece = wfx_min(count - done, tail->gap_frames - tail->held_frames);
        status = listen(tail, wfx_bus_skip(bus, done), piece, err);
        done += piece;
    }
    return status;
}

wfx_status wfx_tail_finish(wfx_tail *tail, wfx_error *err)
{
    if (tail->ended || tail->is_cap)
        return WFX_OK;
    return release(tail, wfx_bus_last_above(tail->held, tail->held_frames, WFX_SILENCE), err);
}

void wfx_tail_report(const wfx_tail *tail, double cap_seconds, wfx_listener listener)
{
    if (tail->cut)
        wfx_tell(listener, WFX_WARNING,
                 "a plugin's tail was cut at %.4g s, still sounding; choose its length with "
                 "option 'tail'",
                 cap_seconds);
    else if (tail->floor_peak > 0)
        wfx_tell(listener, WFX_WARNING,
                 "a plugin's tail was ended where it settled at a steady %.0f dBFS; to keep that, "
                 "give option 'tail'",
                 20 * log10(tail->floor_peak));
}

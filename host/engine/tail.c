#include "host/engine/tail.h"

#include <math.h>
#include <string.h>

#include <warpfx/counts.h>

static const double silence = 1e-6;

bool wfx_bus_sounds(wfx_bus bus, size_t frames)
{
    for (size_t channel = 0; channel < bus.channels; channel++)
        for (size_t i = 0; i < frames; i++)
            if (!(fabs(bus.domain == WFX_DOMAIN_F64 ? wfx_bus_f64(bus, channel)[i]
                                                    : wfx_bus_f32(bus, channel)[i]) <= silence))
                return true;
    return false;
}

/* Frame by frame, so that the end never depends on how the sound was cut into blocks. */
static void listen(wfx_tail *tail, wfx_bus bus, size_t frames)
{
    const uint64_t first = tail->position;
    for (uint64_t at = wfx_max(first, tail->sound_end); at < first + frames && !tail->ended; at++) {
        if (wfx_bus_sounds(wfx_bus_skip(bus, at - first), 1)) {
            tail->cut = at >= tail->cap_end;
            tail->sound_end = wfx_min(at + 1, tail->cap_end);
        }
        tail->ended = tail->cut || at + 1 - tail->sound_end >= tail->gap_frames;
    }
    tail->position += frames;
}

static void hold(wfx_tail *tail, wfx_bus bus, size_t frames)
{
    const size_t bytes = wfx_sample_bytes(bus.domain);
    for (size_t channel = 0; channel < bus.channels; channel++)
        memcpy((char *)tail->held.f32 + (channel * tail->held.stride + tail->held_frames) * bytes,
               (const char *)bus.f32 + (bus.offset + channel * bus.stride) * bytes, frames * bytes);
    tail->held_frames += frames;
}

wfx_status wfx_tail_pass(wfx_tail *tail, wfx_bus bus, size_t *frames, wfx_error *err)
{
    const uint64_t first = tail->position, first_held = first - tail->held_frames;
    listen(tail, bus, *frames);

    wfx_status status = WFX_OK;
    if (tail->held_frames && tail->sound_end > first_held) {
        status = wfx_writer_write(tail->writer, tail->held,
                                  wfx_min(tail->held_frames, tail->sound_end - first_held), err);
        tail->held_frames = 0;
    }
    const size_t kept = wfx_min(wfx_max(tail->sound_end, first) - first, *frames);
    if (!tail->ended)
        hold(tail, wfx_bus_skip(bus, kept), *frames - kept);
    *frames = kept;
    return status;
}

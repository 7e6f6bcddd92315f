#include "host/base/audio_ring.h"

#include <string.h>
#include <time.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"

enum { CAPACITY_SECONDS = 4, SLEEP_NANOSECONDS = 10 * 1000 * 1000 };

wfx_status wfx_audio_ring_init(wfx_audio_ring *ring, wfx_stream stream, wfx_error *err)
{
    ring->capacity_frames = (size_t)CAPACITY_SECONDS * stream.rate_hz;
    ring->bus = wfx_memory_bus(WFX_DOMAIN_F32, stream.channels, ring->capacity_frames);
    if (!ring->bus.f32)
        return wfx_out_of_memory(err);
    /* Touched now, so that the audio thread takes no page fault. */
    memset(ring->bus.f32, 0, stream.channels * ring->bus.stride * sizeof(float));
    return WFX_OK;
}

void wfx_audio_ring_release(wfx_audio_ring *ring)
{
    wfx_memory_release(ring->bus.f32);
}

static wfx_ring_region region_at(const wfx_audio_ring *ring, uint64_t position, size_t frames)
{
    const size_t start = position % ring->capacity_frames;
    return (wfx_ring_region){wfx_bus_skip(ring->bus, start),
                             wfx_min(frames, ring->capacity_frames - start)};
}

wfx_ring_region wfx_audio_ring_writable(const wfx_audio_ring *ring, size_t most_frames)
{
    const uint64_t put = ring->put_frames, held = put - ring->taken_frames;
    return region_at(ring, put, wfx_min(most_frames, ring->capacity_frames - held));
}

void wfx_audio_ring_put(wfx_audio_ring *ring, size_t frames)
{
    ring->put_frames += frames;
}

size_t wfx_audio_ring_write(wfx_audio_ring *ring, wfx_bus first, wfx_bus second, size_t frames)
{
    size_t done = 0;
    for (wfx_ring_region room; (room = wfx_audio_ring_writable(ring, frames - done)).frames;
         done += room.frames) {
        for (size_t i = 0; i < room.bus.channels; i++) {
            const float *from = i < first.channels ? wfx_bus_f32(first, i)
                                                   : wfx_bus_f32(second, i - first.channels);
            memcpy(wfx_bus_f32(room.bus, i), from + done, room.frames * sizeof(float));
        }
        wfx_audio_ring_put(ring, room.frames);
    }
    return done;
}

size_t wfx_audio_ring_frames(const wfx_audio_ring *ring)
{
    const uint64_t taken = ring->taken_frames;
    return ring->put_frames - taken;
}

wfx_ring_region wfx_audio_ring_readable(const wfx_audio_ring *ring, size_t most_frames)
{
    const uint64_t taken = ring->taken_frames, held = ring->put_frames - taken;
    return region_at(ring, taken, wfx_min(most_frames, held));
}

void wfx_audio_ring_take(wfx_audio_ring *ring, size_t frames)
{
    ring->taken_frames += frames;
}

void wfx_audio_ring_sleep(void)
{
    nanosleep(&(struct timespec){.tv_nsec = SLEEP_NANOSECONDS}, NULL);
}

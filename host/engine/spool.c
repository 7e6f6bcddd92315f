#include "host/engine/spool.h"

#include <string.h>
#include <time.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"

enum { SPOOL_SECONDS = 4, NAP_NANOSECONDS = 10 * 1000 * 1000 };

wfx_status wfx_spool_init(wfx_spool *spool, wfx_stream stream, wfx_error *err)
{
    spool->capacity_frames = (size_t)SPOOL_SECONDS * stream.rate_hz;
    spool->bus = wfx_memory_bus(WFX_DOMAIN_F32, stream.channels, spool->capacity_frames);
    if (!spool->bus.f32)
        return wfx_out_of_memory(err);
    /* Touched now, so that the audio thread takes no page fault. */
    memset(spool->bus.f32, 0, stream.channels * spool->bus.stride * sizeof(float));
    return WFX_OK;
}

void wfx_spool_release(wfx_spool *spool)
{
    wfx_memory_release(spool->bus.f32);
}

static wfx_stretch stretch_at(const wfx_spool *spool, uint64_t position, size_t frames)
{
    const size_t start = position % spool->capacity_frames;
    return (wfx_stretch){wfx_bus_skip(spool->bus, start),
                         wfx_min(frames, spool->capacity_frames - start)};
}

wfx_stretch wfx_spool_room(const wfx_spool *spool, size_t most_frames)
{
    const uint64_t put = spool->put_frames, held = put - spool->taken_frames;
    return stretch_at(spool, put, wfx_min(most_frames, spool->capacity_frames - held));
}

void wfx_spool_put(wfx_spool *spool, size_t frames)
{
    spool->put_frames += frames;
}

wfx_stretch wfx_spool_sound(const wfx_spool *spool, size_t most_frames)
{
    const uint64_t taken = spool->taken_frames, held = spool->put_frames - taken;
    return stretch_at(spool, taken, wfx_min(most_frames, held));
}

void wfx_spool_take(wfx_spool *spool, size_t frames)
{
    spool->taken_frames += frames;
}

void wfx_spool_nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
}

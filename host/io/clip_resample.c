#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/io/clip.h"
#include "host/io/resampler.h"

enum {
    PIECE_FRAMES = 1024,
    /* More than the filter reaches either way, in frames of the lower rate. */
    MAX_RINGING_FRAMES = 512,
};

/* Below this share of its peak, the filter's ringing is under its own stop band. */
#define RINGING_FLOOR 0x1p-28

typedef struct conversion {
    const wfx_clip *from;
    wfx_clip to;
    size_t lead_frames;
    atomic_bool failed;
} conversion;

/* Resamples one channel as if endless silence lay on both sides of it. */
static void convert_channel(void *context, size_t channel, unsigned thread)
{
    (void)thread;
    static const double silence[PIECE_FRAMES];
    conversion *job = context;
    const wfx_clip *from = job->from, *to = &job->to;

    /* The silence before it is a whole number of frames at both rates, so that frame 0 lands on a
     * frame. What that makes beyond the lead is thrown away. */
    const uint32_t divisor = wfx_common_divisor(from->rate_hz, to->rate_hz);
    const size_t periods = wfx_divide_up(job->lead_frames, to->rate_hz / divisor);
    const size_t start = periods * (from->rate_hz / divisor), end = start + from->frames;
    const size_t surplus = periods * (to->rate_hz / divisor) - job->lead_frames;

    soxr_t resampler = wfx_resampler_create(from->rate_hz, to->rate_hz, 1, true);
    bool failed = !resampler;
    for (size_t fed = 0, made = 0; !failed && made < surplus + to->frames;) {
        const bool sounding = fed >= start && fed < end;
        const double *input = sounding ? wfx_bus_f64(from->bus, channel) + (fed - start) : silence;
        const size_t waiting = fed < start ? start - fed : sounding ? end - fed : PIECE_FRAMES;
        double discarded[PIECE_FRAMES];
        double *output =
            made < surplus ? discarded : wfx_bus_f64(to->bus, channel) + (made - surplus);
        const size_t room = (made < surplus ? surplus : surplus + to->frames) - made;

        size_t used = 0, got = 0;
        failed = soxr_process(resampler, &input, wfx_min(waiting, PIECE_FRAMES), &used, output,
                              wfx_min(room, PIECE_FRAMES), &got) != NULL;
        fed += used;
        made += got;
    }
    soxr_delete(resampler);
    if (failed)
        job->failed = true;
}

/* Makes room for the result with `lead_frames` on each side. */
static bool prepare(conversion *job, const wfx_clip *from, uint32_t rate_hz, size_t lead_frames)
{
    const size_t frames =
        wfx_divide_up((uint64_t)(from->frames - 1) * rate_hz, from->rate_hz) + 1 + 2 * lead_frames;
    const bool fits = frames * from->bus.channels * sizeof(double) <= wfx_memory_limit();
    const wfx_bus bus =
        fits ? wfx_memory_bus(WFX_DOMAIN_F64, from->bus.channels, frames) : (wfx_bus){0};
    *job = (conversion){.from = from, .to = {bus.f64, bus, frames, rate_hz}, lead_frames};
    return bus.f64 != NULL;
}

/* Finds how far the filter rings, in output frames, by passing an impulse through it. This also
 * fills libsoxr's shared tables before any other thread needs them. */
static bool measure_ringing(uint32_t from_hz, uint32_t to_hz, size_t *frames)
{
    double one = 1;
    const wfx_clip impulse = {
        .bus = {.domain = WFX_DOMAIN_F64, .channels = 1, .f64 = &one}, 1, from_hz};
    const size_t reach = MAX_RINGING_FRAMES * wfx_divide_up(to_hz, from_hz);
    conversion probe;
    if (!prepare(&probe, &impulse, to_hz, reach))
        return false;
    convert_channel(&probe, 0, 0);

    const double *centre = probe.to.bus.f64 + reach, least = RINGING_FLOOR * fabs(*centre);
    size_t last = reach;
    while (last > 0 && fabs(centre[last]) <= least)
        last--;
    /* A later sample falls between output frames, and reaches one further. */
    *frames = last + 1;
    wfx_memory_release(probe.to.memory);
    return !probe.failed;
}

wfx_status wfx_clip_resample(const wfx_host *host, const wfx_clip *clip, uint32_t rate_hz,
                             wfx_clip *out, size_t *lead_frames, wfx_error *err)
{
    *out = (wfx_clip){0};
    *lead_frames = 0;
    const bool same_rate = rate_hz == clip->rate_hz;
    size_t ringing_frames = 0;
    conversion job;
    if ((!same_rate && !measure_ringing(clip->rate_hz, rate_hz, &ringing_frames)) ||
        !prepare(&job, clip, rate_hz, ringing_frames))
        return wfx_out_of_memory(err);

    if (same_rate) {
        for (uint32_t channel = 0; channel < clip->bus.channels; channel++)
            memcpy(wfx_bus_f64(job.to.bus, channel), wfx_bus_f64(clip->bus, channel),
                   clip->frames * sizeof(double));
    } else {
        host->parallel(host, clip->bus.channels, convert_channel, &job);
    }
    if (job.failed) {
        wfx_memory_release(job.to.memory);
        return wfx_out_of_memory(err);
    }
    *out = job.to;
    *lead_frames = ringing_frames;
    return WFX_OK;
}

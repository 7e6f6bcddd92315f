#include "host/api/clips/results.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/run/mixer.h"

static wfx_status allocate(size_t clips, size_t channels, uint64_t frames, wfx_array *out,
                           wfx_error *err)
{
    const double bytes = (double)clips * (double)channels * (double)frames * sizeof(float);
    if (bytes > (double)wfx_memory_limit())
        return wfx_fail(err, WFX_ERR_MEMORY,
                        "the result needs %.0f MiB of memory, and this process has %.0f; give "
                        "fewer clips at once, or a shorter option 'tail'",
                        bytes / 0x1p20, (double)wfx_memory_limit() / 0x1p20);
    *out = (wfx_array){wfx_memory_allocate((size_t)bytes),
                       clips,
                       channels,
                       frames,
                       (ptrdiff_t)(channels * frames),
                       (ptrdiff_t)frames,
                       .frame_stride = 1};
    return out->data ? WFX_OK : wfx_out_of_memory(err);
}

wfx_status wfx_results_init(wfx_results *results, size_t clips, uint32_t channels, uint64_t frames,
                            wfx_error *err)
{
    results->clips = calloc(clips, sizeof *results->clips);
    return results->clips ? allocate(clips, channels, frames, &results->array, err)
                          : wfx_out_of_memory(err);
}

static wfx_bus bus_of(const wfx_array *array, size_t clip)
{
    return (wfx_bus){WFX_DOMAIN_F32, (uint32_t)array->channels, clip * (size_t)array->clip_stride,
                     array->frames, .f32 = array->data};
}

static void copy(wfx_bus to, wfx_bus from, size_t frames)
{
    for (size_t channel = 0; channel < from.channels && frames > 0; channel++)
        wfx_channel_copy(wfx_bus_slice(to, channel, 1), wfx_bus_slice(from, channel, 1), frames);
}

wfx_bus wfx_results_room(const wfx_results *results, size_t clip, size_t frames)
{
    const size_t written = results->clips[clip].frames;
    return written + frames <= results->array.frames
               ? wfx_bus_skip(bus_of(&results->array, clip), written)
               : (wfx_bus){0};
}

wfx_status wfx_results_append(wfx_results *results, size_t clip, wfx_bus from, size_t frames,
                              wfx_error *err)
{
    wfx_clip_result *own = &results->clips[clip];
    const size_t placed = wfx_min(own->frames, results->array.frames), kept = own->frames - placed;
    const size_t fitting = wfx_min(frames, results->array.frames - placed), rest = frames - fitting;
    if (kept + rest > own->excess.stride) {
        const wfx_bus larger = wfx_memory_bus(WFX_DOMAIN_F32, from.channels, 2 * kept + rest);
        if (!larger.f32)
            return wfx_out_of_memory(err);
        copy(larger, own->excess, kept);
        wfx_memory_release(own->excess.f32);
        own->excess = larger;
    }
    copy(wfx_bus_skip(bus_of(&results->array, clip), placed), from, fitting);
    copy(wfx_bus_skip(own->excess, kept), wfx_bus_skip(from, fitting), rest);
    own->frames += frames;
    return WFX_OK;
}

wfx_status wfx_results_finish(wfx_results *results, wfx_error *err)
{
    const wfx_array old = results->array;
    size_t longest = 0;
    for (size_t clip = 0; clip < old.clips; clip++)
        longest = wfx_max(longest, results->clips[clip].frames);
    if (longest <= old.frames)
        return WFX_OK;

    wfx_array whole;
    const wfx_status status = allocate(old.clips, old.channels, longest, &whole, err);
    if (status != WFX_OK)
        return status;
    for (size_t clip = 0; clip < old.clips; clip++) {
        const wfx_clip_result *own = &results->clips[clip];
        const size_t placed = wfx_min(own->frames, old.frames);
        copy(bus_of(&whole, clip), bus_of(&old, clip), placed);
        copy(wfx_bus_skip(bus_of(&whole, clip), placed), own->excess, own->frames - placed);
    }
    wfx_memory_release(old.data);
    results->array = whole;
    return WFX_OK;
}

void wfx_results_release(wfx_results *results)
{
    for (size_t clip = 0; results->clips && clip < results->array.clips; clip++)
        wfx_memory_release(results->clips[clip].excess.f32);
    free(results->clips);
    wfx_memory_release(results->array.data);
    *results = (wfx_results){0};
}

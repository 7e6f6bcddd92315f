#include "host/api/clips/gpu_stages.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/convolver/gpu_batch.h"
#include "host/base/library.h"
#include "host/context/self_tests.h"
#include "host/graph/keys.h"
#include "kernels/gpu/spans.h"

enum { MIN_FRAMES = 2 * WFX_GPU_BATCH_BLOCK_FRAMES, MAX_CALL_FRAMES = 65536 };

/* A power of two, so that a longer clip's call is a whole number of a shorter one's. */
static uint32_t call_frames(uint64_t frames)
{
    uint32_t call = MIN_FRAMES;
    while (call < frames && call < MAX_CALL_FRAMES)
        call *= 2;
    return call;
}

size_t wfx_gpu_stage_frames(uint64_t frames, bool has_stage_in_turn)
{
    return wfx_round_up(wfx_max(frames, MIN_FRAMES),
                        has_stage_in_turn ? call_frames(frames) : WFX_GPU_BATCH_BLOCK_FRAMES);
}

static const wfx_filter *filter_of(const wfx_instance *instance)
{
    return instance->open ? wfx_filter_of(instance->entry->effect, instance->open->effect) : NULL;
}

/* Far longer than the slowest GPU needs. */
static uint64_t longest_wait_ms(const wfx_gpu_batch *batch, size_t frames)
{
    double flops = 0;
    for (size_t clip = 0; clip < batch->clips; clip++)
        flops += (double)batch->filters[clip]->route_count * (double)frames *
                 (200 + 8.0 * (double)batch->filters[clip]->frames / WFX_GPU_BATCH_BLOCK_FRAMES);
    return (uint64_t)(flops / 1e6);
}

/* A clip that bypasses the effect uses another clip's filter, and the result is discarded. */
static wfx_status convolve(const wfx_gpu_stage *stage, size_t entry, const wfx_filter *any,
                           const wfx_lent_sounds *sounds, const wfx_gpu_signal *wet, wfx_error *err)
{
    const wfx_clip_chain *chain = stage->survey->chain;
    wfx_device *device = stage->gpu.device;
    wfx_gpu_batch batch = {chain->clips, calloc(chain->clips, sizeof(wfx_filter *)),
                           sounds ? sounds->sounds : NULL,
                           .sound_count = sounds ? sounds->count : 0};
    if (!batch.filters)
        return wfx_out_of_memory(err);
    for (size_t clip = 0; clip < batch.clips; clip++) {
        const wfx_filter *own = filter_of(wfx_clip_survey_instance(stage->survey, clip, entry));
        batch.filters[clip] = own ? own : any;
    }

    const wfx_services services =
        wfx_services_of(chain->context, chain->threads, (wfx_listener){0});
    const uint64_t wait_ms = longest_wait_ms(&batch, wet->frames);
    *device->timeout_ms += wait_ms;
    wfx_status status =
        wfx_run_self_test(chain->context, stage->gpu, &wfx_convolver_self_test, err);
    if (status == WFX_OK && sounds)
        status = device->borrow(device, sounds->sounds->data, &batch.sound_memory, err);
    if (status == WFX_OK)
        status = wfx_gpu_batch_convolve(&batch, &services.host, &device->gpu,
                                        wfx_gpu_signal_bus(&stage->in, 0, batch.clips),
                                        wfx_gpu_signal_bus(wet, 0, batch.clips), err);
    *device->timeout_ms -= wait_ms;
    device->gpu.release(&device->gpu, batch.sound_memory);
    free(batch.filters);
    return status;
}

static const wfx_value *value_of(const wfx_entry *entry, const char *name)
{
    size_t key;
    wfx_key_resolve(entry, name, &key, &(wfx_error){0});
    return wfx_key_value(entry, key);
}

typedef struct levels {
    float wet, dry;
} levels;

static levels levels_of(const wfx_instance *instance)
{
    const wfx_entry *entry = instance->entry;
    if (instance->bypassed)
        return (levels){0, 1};
    double wet = wfx_level_gain(&entry->host[WFX_KEY_WET]);
    if (!filter_of(instance))
        wet *= wfx_level_gain(value_of(entry, "level")) *
               (value_of(entry, "invert")->number != 0 ? -1 : 1);
    return (levels){(float)wet, (float)wfx_level_gain(&entry->host[WFX_KEY_DRY])};
}

static wfx_status mix(const wfx_gpu_stage *stage, size_t entry, wfx_gpu_buffer *wet, wfx_error *err)
{
    const wfx_gpu_signal *in = &stage->in, *out = &stage->out;
    const unsigned end = (unsigned)out->frames;
    const size_t count = out->clips * out->channels;
    mix_span_row *rows = calloc(count, sizeof *rows);
    if (!rows)
        return wfx_out_of_memory(err);
    for (size_t clip = 0; clip < out->clips; clip++) {
        const wfx_instance *instance = wfx_clip_survey_instance(stage->survey, clip, entry);
        const levels gains = levels_of(instance);
        const unsigned late = instance->bypassed ? 0 : instance->shape.latency_frames;
        for (size_t channel = 0; channel < out->channels; channel++) {
            const size_t row = clip * out->channels + channel;
            const long dry_start = (long)((clip * in->channels + channel % in->channels) * end);
            rows[row] =
                (mix_span_row){{(long)(row * end), 1, .end = end},
                               {(long)(row * end), 1, 0, gains.wet != 0 ? end : 0, gains.wet},
                               {dry_start - late, 1, late, gains.dry != 0 ? end : 0, gains.dry}};
        }
    }
    const wfx_status status =
        wfx_mix_spans(&stage->gpu.device->gpu, out->buffer, wet, in->buffer, rows, count, err);
    free(rows);
    return status;
}

wfx_status wfx_gpu_stage_run_together(wfx_gpu_stage *stage, size_t entry,
                                      const wfx_lent_sounds *sounds, wfx_error *err)
{
    const wfx_filter *any = NULL;
    bool is_all_wet = true;
    for (size_t clip = 0; clip < stage->in.clips; clip++) {
        const wfx_instance *instance = wfx_clip_survey_instance(stage->survey, clip, entry);
        const levels gains = levels_of(instance);
        any = any ? any : filter_of(instance);
        is_all_wet = is_all_wet && gains.wet == 1 && gains.dry == 0;
    }
    if (!any)
        return mix(stage, entry, stage->in.buffer, err);
    if (is_all_wet)
        return convolve(stage, entry, any, sounds, &stage->out, err);

    wfx_device *device = stage->gpu.device;
    wfx_gpu_signal wet = stage->out;
    wet.buffer = NULL;
    wfx_status status = wfx_gpu_signal_allocate(device, &wet, err);
    if (status == WFX_OK)
        status = convolve(stage, entry, any, sounds, &wet, err);
    if (status == WFX_OK)
        status = mix(stage, entry, wet.buffer, err);
    device->gpu.release(&device->gpu, wet.buffer);
    return status;
}

wfx_status wfx_gpu_stage_run_clip(const wfx_gpu_stage *stage, wfx_clip_processor *own,
                                  wfx_clip_request request, wfx_error *err)
{
    request.backend = WFX_BACKEND_CUDA;
    request.only_plans = true;
    request.gpu_block_frames = call_frames(request.frames);
    wfx_status status = wfx_clip_processor_open(own, stage->survey->chain, request, err);
    if (status != WFX_OK)
        return status;

    wfx_processor *processor = own->processor;
    wfx_device *device = processor->runner.runtime.gpus[WFX_BACKEND_CUDA].device;
    device->use_stream(device, stage->cuda_stream);
    status = wfx_checked(wfx_processor_start(processor), err);
    const wfx_bus in = wfx_gpu_signal_bus(&stage->in, request.clip, 1);
    const wfx_bus out = wfx_gpu_signal_bus(&stage->out, request.clip, 1);
    /* A wait after each call keeps the driver's queue short, and within the time-out. */
    for (size_t done = 0; done < request.frames && status == WFX_OK;
         done += request.gpu_block_frames) {
        status = wfx_checked(wfx_processor_process_bus(processor, wfx_bus_skip(in, done),
                                                       wfx_bus_skip(out, done),
                                                       request.gpu_block_frames),
                             err);
        if (status == WFX_OK)
            status = device->finish(device, err);
    }
    return status;
}

#include "host/api/clips/gpu_finite.h"

#include <stdlib.h>

#include "host/api/clips/gpu_signal.h"
#include "kernels/gpu/spans.h"

/* One span for each channel: first the input's, and then those of each setting's sounds. */
typedef struct span_list {
    float *origin;
    mix_span *spans; /* NULL while they are only counted */
    size_t count;
} span_list;

static void add_array(span_list *list, const wfx_array *array)
{
    list->origin = list->origin ? list->origin : array->data;
    for (size_t clip = 0; clip < array->clips; clip++)
        for (size_t channel = 0; channel < array->channels; channel++, list->count++)
            if (list->spans)
                list->spans[list->count] = wfx_gpu_span_of(array, clip, channel, list->origin);
}

static span_list list_spans(const wfx_clip_chain *chain, const wfx_array *in, mix_span *spans)
{
    span_list list = {.spans = spans};
    add_array(&list, in);
    for (const wfx_clip_setting *setting = chain->settings; setting; setting = setting->next)
        for (size_t i = 0; i < setting->lent.count; i++)
            if (setting->lent.sounds[i].on_gpu)
                add_array(&list, &setting->lent.sounds[i]);
    return list;
}

/* Adds up one clip's counts, and moves past them. */
static uint64_t take_count(const uint64_t **counts, size_t channels)
{
    uint64_t sum = 0;
    while (channels-- > 0)
        sum += *(*counts)++;
    return sum;
}

static wfx_status report(wfx_clip_chain *chain, const wfx_array *in, const uint64_t *counts,
                         wfx_error *err)
{
    for (size_t clip = 0; clip < in->clips; clip++)
        wfx_clip_chain_warn_non_finite(chain, clip, take_count(&counts, in->channels));
    for (const wfx_clip_setting *setting = chain->settings; setting; setting = setting->next) {
        for (size_t clip = 0; clip < setting->lent.count; clip++) {
            const wfx_array *sound = &setting->lent.sounds[clip];
            if (!sound->on_gpu || take_count(&counts, sound->channels) == 0)
                continue;
            wfx_error_set(err,
                          "%.200s: has samples that are not finite (NaN or infinity); replace them",
                          setting->key);
            return wfx_clip_chain_prefix_error(chain, clip, WFX_ERR_CONTENT, err);
        }
    }
    return WFX_OK;
}

wfx_status wfx_gpu_check_finite(wfx_clip_chain *chain, wfx_device *device, const wfx_array *in,
                                wfx_error *err)
{
    const span_list all = list_spans(chain, in, NULL);
    wfx_status status = wfx_gpu_check_size(in->clips, in->channels, in->frames, err);
    if (status != WFX_OK || !all.origin || all.count == 0)
        return status;

    mix_span *spans = calloc(all.count, sizeof *spans);
    uint64_t *counts = calloc(all.count, sizeof *counts);
    wfx_gpu_buffer *samples = NULL;
    status = spans && counts ? device->borrow(device, all.origin, &samples, err)
                             : wfx_out_of_memory(err);
    if (status == WFX_OK) {
        list_spans(chain, in, spans);
        status = wfx_count_non_finite(&device->gpu, samples, spans, all.count, counts, err);
    }
    if (status == WFX_OK)
        status = report(chain, in, counts, err);
    device->gpu.release(&device->gpu, samples);
    free(counts);
    free(spans);
    return status;
}

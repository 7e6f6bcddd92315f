/* The public functions of a batch of clips. */
#include <stdlib.h>

#include "host/api/clips/gpu_pass.h"
#include "host/api/clips/host_pass.h"
#include "host/base/clock.h"
#include "host/base/memory.h"

struct wfx_clip_batch {
    wfx_clip_chain chain;
    wfx_array in, result;
    void *cuda_stream;
    wfx_host_pass *on_host;
    wfx_gpu_pass *on_gpu;
    bool has_begun;
    wfx_status failure;
    wfx_error cause;
};

static bool is_done(const wfx_clip_batch *batch)
{
    return batch->result.clips > 0;
}

static bool has_data(const wfx_array *array)
{
    return array && (array->data || !array->clips || !array->channels || !array->frames);
}

wfx_status wfx_clip_batch_create(const wfx_config *config, uint32_t rate_hz, const wfx_array *in,
                                 void *cuda_stream, wfx_clip_batch **out)
{
    if (out)
        *out = NULL;
    if (!config || !has_data(in) || !out)
        return wfx_api_call_refuse_null(__func__);
    wfx_error err;
    wfx_status status = wfx_check_format(rate_hz, in->channels, &err);
    if (status == WFX_OK)
        status = wfx_check_range("clips", in->clips, 1, INT32_MAX, &err);
    if (status != WFX_OK)
        return wfx_api_call_result(status, &err);

    wfx_clip_batch *batch = calloc(1, sizeof *batch);
    wfx_context *context = batch ? wfx_context_retain(config->context) : NULL;
    if (!context) {
        free(batch);
        return wfx_api_call_result(wfx_out_of_memory(&err), &err);
    }
    const unsigned threads = (unsigned)config->values[WFX_OPTION_THREADS].number;
    batch->chain = (wfx_clip_chain){config,
                                    context,
                                    rate_hz,
                                    in->clips,
                                    threads ? threads : wfx_core_count(),
                                    .handler_lock = PTHREAD_MUTEX_INITIALIZER};
    batch->in = *in;
    batch->cuda_stream = cuda_stream;
    *out = batch;
    return WFX_OK;
}

static wfx_status refuse_late_key(void)
{
    return wfx_api_call_refuse(WFX_ERR_ARGUMENT,
                               "the batch has begun; set its keys before wfx_clip_batch_run()");
}

wfx_status wfx_clip_batch_set(wfx_clip_batch *batch, const char *key, const char *const *values,
                              size_t count)
{
    bool is_whole = batch && key && values;
    for (size_t i = 0; i < count && is_whole; i++)
        is_whole = values[i];
    if (!is_whole)
        return wfx_api_call_refuse_null(__func__);
    if (batch->has_begun)
        return refuse_late_key();
    wfx_error err;
    return wfx_api_call_result(wfx_clip_chain_set(&batch->chain, key, values, count, &err), &err);
}

wfx_status wfx_clip_batch_set_sounds(wfx_clip_batch *batch, const char *key,
                                     const wfx_array *arrays, size_t count)
{
    if (!batch || !key || !arrays)
        return wfx_api_call_refuse_null(__func__);
    if (batch->has_begun)
        return refuse_late_key();
    wfx_error err;
    wfx_status status = WFX_OK;
    for (const wfx_array *array = arrays; array < arrays + count; array++) {
        if (!has_data(array))
            return wfx_api_call_refuse_null(__func__);
        if (array->on_gpu && !batch->in.on_gpu)
            status = wfx_fail(&err, WFX_ERR_ARGUMENT,
                              "%.200s: is on a GPU, and the sound is not; move one of them", key);
    }
    if (status == WFX_OK)
        status = wfx_clip_chain_set_sounds(&batch->chain, key, arrays, count, &err);
    return wfx_api_call_result(status, &err);
}

static wfx_status begin(wfx_clip_batch *batch, wfx_error *err)
{
    wfx_clip_chain *chain = &batch->chain;
    batch->has_begun = true;
    const wfx_status status = wfx_clip_chain_read(chain, err);
    if (status != WFX_OK)
        return status;
    const wfx_section whole = {
        0, SIZE_MAX, {(uint32_t)batch->in.channels, chain->config->formats[0].layout}};
    if (batch->in.on_gpu)
        return wfx_gpu_pass_create(chain, whole, batch->in, batch->cuda_stream, &batch->on_gpu,
                                   err);
    return wfx_host_pass_create((wfx_host_job){chain, batch->in, .request = {.section = whole}},
                                &batch->on_host, err);
}

static wfx_status run(wfx_clip_batch *batch, double deadline, wfx_error *err)
{
    wfx_status status = batch->has_begun ? WFX_OK : begin(batch, err);
    if (status == WFX_OK)
        status = batch->on_gpu ? wfx_gpu_pass_run(batch->on_gpu, deadline, &batch->result, err)
                               : wfx_host_pass_run(batch->on_host, deadline, &batch->result, err);
    if (status != WFX_OK || is_done(batch))
        wfx_clip_chain_end(&batch->chain);
    return status;
}

wfx_status wfx_clip_batch_run(wfx_clip_batch *batch, double seconds, bool *done)
{
    if (done)
        *done = false;
    if (!batch || !done)
        return wfx_api_call_refuse_null(__func__);
    wfx_api_call call;
    wfx_api_call_begin(&call);
    if (batch->failure == WFX_OK && !is_done(batch))
        batch->failure = run(batch, wfx_seconds() + seconds, &batch->cause);
    if (batch->failure != WFX_OK)
        call.err = batch->cause;
    *done = is_done(batch);
    return wfx_api_call_end(&call, batch->failure);
}

wfx_status wfx_clip_batch_take(wfx_clip_batch *batch, wfx_array *out)
{
    if (out)
        *out = (wfx_array){0};
    if (!batch || !out)
        return wfx_api_call_refuse_null(__func__);
    if (!batch->result.data && !batch->result.on_gpu)
        return wfx_api_call_refuse(WFX_ERR_ARGUMENT, "the batch has no result; run it until it is "
                                                     "done, and take that once");
    *out = batch->result;
    batch->result.data = NULL;
    return WFX_OK;
}

wfx_status wfx_clip_batch_copy(wfx_clip_batch *batch, const wfx_array *to)
{
    if (!batch || !has_data(to))
        return wfx_api_call_refuse_null(__func__);
    const wfx_array *shape = &batch->result;
    if (!shape->on_gpu)
        return wfx_api_call_refuse(WFX_ERR_ARGUMENT, "the batch has no result on a GPU; run one "
                                                     "there until it is done, and copy that once");
    wfx_error err;
    if (!to->on_gpu || to->clips != shape->clips || to->channels != shape->channels ||
        to->frames != shape->frames)
        return wfx_api_call_result(
            wfx_fail(&err, WFX_ERR_ARGUMENT,
                     "the result has %zu clips of %zu channels of %zu frames; give an array of "
                     "that shape, on the GPU",
                     shape->clips, shape->channels, shape->frames),
            &err);
    batch->result.on_gpu = false;
    return wfx_api_call_result(wfx_gpu_pass_deliver(batch->on_gpu, to, &err), &err);
}

void wfx_array_release(float *data)
{
    wfx_memory_release(data);
}

void wfx_clip_batch_destroy(wfx_clip_batch *batch)
{
    if (!batch)
        return;
    wfx_clip_chain_end(&batch->chain);
    wfx_host_pass_destroy(batch->on_host);
    wfx_gpu_pass_destroy(batch->on_gpu);
    wfx_memory_release(batch->result.data);
    wfx_context_release(batch->chain.context);
    free(batch);
}

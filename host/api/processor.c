/* The functions of a wfx_processor: each checks its arguments, and leaves the work to its class. */
#include "host/api/processor.h"

#include <stdlib.h>

#include <warpfx/limits.h>

static void begin(wfx_processor *processor, wfx_call *call)
{
    wfx_call_begin(call);
    processor->audience.call = call;
}

static wfx_status check_range(const char *name, uint64_t value, uint64_t min, uint64_t max,
                              wfx_error *err)
{
    if (value >= min && value <= max)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_ARGUMENT, "%s is %llu; it takes %llu to %llu", name,
                    (unsigned long long)value, (unsigned long long)min, (unsigned long long)max);
}

static wfx_status check_order(const wfx_processor_class *class, const wfx_order *order,
                              wfx_error *err)
{
    wfx_status status =
        check_range("rate_hz", order->input.rate_hz, WFX_MIN_RATE_HZ, WFX_MAX_RATE_HZ, err);
    if (status == WFX_OK)
        status = check_range("channels", order->input.channels, 1, WFX_MAX_CHANNELS, err);
    if (status != WFX_OK)
        return status;
    return class == &wfx_realtime_class
               ? check_range("block_frames", order->frames, 1, WFX_MAX_BLOCK_FRAMES, err)
               : check_range("expected_frames", order->frames, 0, INT64_MAX, err);
}

static wfx_status create(const char *function, const wfx_processor_class *class, wfx_order order,
                         wfx_processor **out)
{
    if (out)
        *out = NULL;
    if (!order.config || !out)
        return wfx_call_refuse_null(function);
    wfx_call call;
    wfx_processor *processor = calloc(1, class->bytes);
    if (!processor)
        return wfx_call_result(wfx_out_of_memory(&call.err), &call.err);
    *processor =
        (wfx_processor){class, wfx_config_audience(order.config), .inputs = order.input.channels};

    begin(processor, &call);
    wfx_graph_spec *spec = NULL;
    wfx_status status = check_order(class, &order, &call.err);
    if (status == WFX_OK)
        status = wfx_config_spec(order.config, &spec, &call.err);
    if (status == WFX_OK)
        status = class->open(processor, &order, spec, &call.err);
    if (status == WFX_OK)
        *out = processor;
    else
        wfx_processor_destroy(processor);
    return wfx_call_end(&call, status);
}

wfx_status wfx_processor_create_offline(const wfx_config *config, uint32_t rate_hz,
                                        uint32_t channels, uint64_t expected_frames,
                                        wfx_processor **out)
{
    const wfx_order order = {config, {rate_hz, channels}, expected_frames};
    return create(__func__, &wfx_offline_class, order, out);
}

wfx_status wfx_processor_create_realtime(const wfx_config *config, uint32_t rate_hz,
                                         uint32_t channels, uint32_t block_frames,
                                         wfx_processor **out)
{
    const wfx_order order = {config, {rate_hz, channels}, block_frames};
    return create(__func__, &wfx_realtime_class, order, out);
}

static bool has_channels(const float *const *buffers, uint32_t channels)
{
    for (uint32_t channel = 0; buffers && channel < channels; channel++)
        if (!buffers[channel])
            return false;
    return buffers;
}

wfx_status wfx_processor_process(wfx_processor *processor, const float *const *in,
                                 float *const *out, size_t frames)
{
    if (processor && frames == 0)
        return WFX_OK;
    if (!processor || !has_channels(in, processor->inputs) ||
        !has_channels((const float *const *)out, processor->outputs))
        return wfx_call_refuse_null(__func__);
    wfx_error err;
    return wfx_call_result(processor->class->process(processor, in, out, frames, &err), &err);
}

WFX_PRINTF(2, 3) static wfx_status assign(wfx_processor *processor, const char *format, ...)
{
    wfx_call call;
    begin(processor, &call);
    char *assignment;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&assignment, format, arguments);
    va_end(arguments);
    if (length < 0)
        return wfx_call_end(&call, wfx_out_of_memory(&call.err));

    const wfx_status status = processor->class->set(processor, assignment, &call.err);
    free(assignment);
    return wfx_call_end(&call, status);
}

wfx_status wfx_processor_set(wfx_processor *processor, const char *key, const char *value)
{
    if (!processor || !key || !value)
        return wfx_call_refuse_null(__func__);
    return assign(processor, "%s=%s", key, value);
}

wfx_status wfx_processor_set_number(wfx_processor *processor, const char *key, double number,
                                    const char *unit)
{
    if (!processor || !key || !unit)
        return wfx_call_refuse_null(__func__);
    return assign(processor, "%s=%.15g%s", key, number, unit);
}

static wfx_figures poll_figures(wfx_processor *processor)
{
    wfx_call call;
    begin(processor, &call);
    const wfx_figures figures = processor->class->poll(processor);
    wfx_call_end(&call, WFX_OK);
    return figures;
}

wfx_status wfx_processor_poll(wfx_processor *processor)
{
    if (!processor)
        return wfx_call_refuse_null(__func__);
    poll_figures(processor);
    return WFX_OK;
}

wfx_status wfx_processor_get(wfx_processor *processor, wfx_figure figure, uint64_t *out)
{
    if (out)
        *out = 0;
    if (!processor || !out)
        return wfx_call_refuse_null(__func__);
    wfx_error err;
    const wfx_status status = check_range("figure", figure, 0, WFX_FIGURE_COUNT - 1, &err);
    if (status == WFX_OK)
        *out = poll_figures(processor).of[figure];
    return wfx_call_result(status, &err);
}

wfx_status wfx_processor_backend(const wfx_processor *processor, const char **out)
{
    if (out)
        *out = NULL;
    if (!processor || !out)
        return wfx_call_refuse_null(__func__);
    *out = wfx_backend_names[processor->class->plan(processor)->backend];
    return WFX_OK;
}

void wfx_processor_destroy(wfx_processor *processor)
{
    if (!processor)
        return;
    processor->class->close(processor);
    free(processor);
}

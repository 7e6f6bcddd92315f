/* Reading a processor's keys, figures, meters and plan. */
#include "host/api/edit.h"
#include "host/api/replan.h"
#include "host/graph/keys.h"
#include "host/run/async.h"

/* Counts the keys that a user may set, and describes the one at `index` if there is one. */
static void list_keys(const wfx_entry *entry, size_t *count, size_t index, wfx_parameter_info *out)
{
    for (; entry; entry = entry->next) {
        for (size_t key = 0; key < wfx_key_count(entry); key++) {
            const wfx_param *param = wfx_key_param(entry, key);
            if (wfx_key_is_offered(entry, key) && (*count)++ == index && out)
                *out = (wfx_parameter_info){
                    wfx_entry_id(entry), param, wfx_effect_default(entry->effect, param),
                    wfx_key_value(entry, key), wfx_parameter_handle(entry, key)};
        }
        list_keys(entry->members, count, index, out);
    }
}

wfx_status wfx_processor_parameter(wfx_processor *processor, size_t index, wfx_parameter_info *out)
{
    if (!processor || !out)
        return wfx_api_call_refuse_null(__func__);
    wfx_api_call call;
    wfx_processor_begin_call(processor, &call);
    wfx_learn_sent_values(processor);
    size_t count = 0;
    list_keys(wfx_newest_graph(processor)->spec->first, &count, index, out);
    return wfx_api_call_end(
        &call, index < count ? WFX_OK
                             : wfx_fail(&call.err, WFX_ERR_ARGUMENT,
                                        "there is no key %zu; the chain has %zu", index, count));
}

static uint64_t backlog_of(const wfx_program *program)
{
    uint64_t backlog = 0;
    for (size_t i = 0; program && i < program->schedule->count; i++)
        backlog += wfx_async_backlog(program->schedule->steps[i].node);
    return backlog;
}

static bool read_figure(const wfx_processor *self, wfx_figure figure, uint64_t *out)
{
    const wfx_runner *runner = &self->runner;
    const uint64_t simple[WFX_FIGURE_PARAMETERS] = {
        [WFX_FIGURE_OUTPUTS] = self->request.outputs,
        [WFX_FIGURE_LATENCY_FRAMES] = self->plan.latency_frames,
        [WFX_FIGURE_TAIL_FRAMES] = self->plan.tail_frames,
        [WFX_FIGURE_FRAMES] = (uint64_t)runner->clock,
        [WFX_FIGURE_LATE_BLOCKS] = runner->late_blocks,
        [WFX_FIGURE_NOT_FINITE] = runner->not_finite + self->not_finite,
        [WFX_FIGURE_MISSES] = runner->misses,
        [WFX_FIGURE_MUTED] = self->program->lacks_gpu,
        [WFX_FIGURE_WAITING] = self->waiting != NULL,
        [WFX_FIGURE_CHANGES] = self->changes,
        [WFX_FIGURE_BYPASSED] = self->request.bypass,
    };
    size_t keys = 0;
    if (figure == WFX_FIGURE_PARAMETERS)
        list_keys(wfx_newest_graph(self)->spec->first, &keys, SIZE_MAX, NULL);
    if (figure == WFX_FIGURE_BACKLOG)
        *out = backlog_of(self->taken && self->runner.posted ? self->taken : self->program);
    else if (figure == WFX_FIGURE_RINGING)
        *out = wfx_count_ringing(self->program->schedule);
    else
        *out = (unsigned)figure < WFX_FIGURE_PARAMETERS ? simple[figure] : keys;
    return (unsigned)figure <= WFX_FIGURE_PARAMETERS;
}

wfx_status wfx_processor_peek(const wfx_processor *processor, wfx_figure figure, uint64_t *out)
{
    if (out)
        *out = 0;
    if (!processor || !out)
        return wfx_api_call_refuse_null(__func__);
    wfx_error err;
    if (read_figure(processor, figure, out))
        return WFX_OK;
    wfx_error_set(&err, "figure is %d, which warpfx %s lacks; update the library", (int)figure,
                  wfx_version());
    return wfx_api_call_result(WFX_ERR_ARGUMENT, &err);
}

wfx_status wfx_processor_get(wfx_processor *processor, wfx_figure figure, uint64_t *out)
{
    if (out)
        *out = 0;
    if (!processor || !out)
        return wfx_api_call_refuse_null(__func__);
    wfx_processor_poll(processor);
    return wfx_processor_peek(processor, figure, out);
}

wfx_status wfx_processor_meter(wfx_processor *processor, wfx_effect_meter *meters, size_t count)
{
    if (!processor)
        return wfx_api_call_refuse_null(__func__);
    processor->runner.runtime.meters = meters != NULL;
    wfx_schedule_take_meters(processor->program->schedule, meters, meters ? count : 0);
    return WFX_OK;
}

const wfx_plan *wfx_processor_plan(const wfx_processor *processor)
{
    return processor ? &processor->plan : NULL;
}

wfx_status wfx_processor_backend(const wfx_processor *processor, const char **out)
{
    if (out)
        *out = processor ? wfx_backend_names[processor->plan.backend] : NULL;
    return processor && out ? WFX_OK : wfx_api_call_refuse_null(__func__);
}

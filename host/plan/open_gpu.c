#include "host/plan/open_gpu.h"

#include "host/context/self_tests.h"
#include "host/run/mixer.h"

wfx_status wfx_runtime_open_gpu(wfx_runtime *runtime, wfx_backend backend, unsigned index,
                                wfx_device *opened, wfx_error *err)
{
    if (wfx_backend_is_gpu(backend) && !runtime->gpus[backend].device)
        return wfx_context_open_gpu(runtime->services.context, backend, index, opened,
                                    &runtime->gpus[backend], err);
    wfx_device_close(opened);
    return WFX_OK;
}

wfx_status wfx_test_gpu(const wfx_graph *graph, const wfx_runtime *runtime, wfx_backend backend,
                        wfx_error *err)
{
    wfx_context *context = runtime->services.context;
    wfx_status status = wfx_run_self_test(context, runtime->gpus[backend], &wfx_mix_self_test, err);
    for (const wfx_instance *each = graph->instances; each < graph->instances + graph->count;
         each++) {
        if (!each->open || each->shape.cpu_only || wfx_instance_backend(each, backend) != backend)
            continue;
        const wfx_self_test *const *tests = each->entry->effect->self_tests;
        for (size_t i = 0; i < WFX_MAX_SELF_TESTS && tests[i] && status == WFX_OK; i++)
            status = wfx_run_self_test(context, runtime->gpus[backend], tests[i], err);
    }
    return status;
}

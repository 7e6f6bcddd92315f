/* What the linker swaps in for a live test: every device is a mock, and the GPU's convolver is the
 * CPU's, at work on the mock's buffers. */
#include <stdlib.h>

#include "effects/convolver/convolver.h"
#include "host/context/services.h"
#include "tests/realtime/mock_device.h"

__typeof__(wfx_device_open) __wrap_wfx_device_open;
wfx_status __wrap_wfx_device_open(wfx_backend backend, unsigned index, wfx_device **out,
                                  wfx_error *err)
{
    (void)backend, (void)index;
    return test_device_open(out, err);
}

typedef struct kernel {
    wfx_services services; /* the host is its first member */
    void *convolver;
} kernel;

/* As on a GPU, nothing interrupts a block that has begun. */
static void run_to_the_end(const wfx_host *host, size_t count, wfx_task *task, void *context)
{
    (void)host;
    for (size_t index = 0; index < count; index++)
        task(context, index, 0);
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    wfx_convolver_cpu.plan(effect, request, stage);
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    kernel *self = *state = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->services = *(const wfx_services *)setup->host;
    self->services.host.parallel = run_to_the_end;
    wfx_setup own = *setup;
    own.host = &self->services.host;
    return wfx_convolver_cpu.start(effect, &own, &self->convolver, err);
}

static wfx_bus in_memory(wfx_bus bus)
{
    bus.domain = WFX_DOMAIN_F32;
    bus.f32 = (float *)bus.gpu;
    return bus;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    const kernel *self = state;
    return wfx_convolver_cpu.process(self->convolver, in_memory(in), in_memory(out), frames, err);
}

static wfx_status reset(void *state, wfx_error *err)
{
    const wfx_status status = wfx_convolver_cpu.reset(((kernel *)state)->convolver, err);
    return status == WFX_OK ? test_device_answer(err) : status;
}

static void stop(void *state)
{
    kernel *self = state;
    if (self->convolver)
        wfx_convolver_cpu.stop(self->convolver);
    free(self);
}

const wfx_path __wrap_wfx_convolver_gpu = {plan, start, process, stop, .reset = reset};
const wfx_path __wrap_wfx_stagger_gpu = {plan, start, process, stop, .reset = reset};

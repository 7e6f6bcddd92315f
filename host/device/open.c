/* Passes a request for a device to the back end that is named. */
#include "host/device/driver.h"

static wfx_status not_a_gpu(wfx_backend backend, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_DEVICE, "the %s back end has no devices; name cuda or opencl",
                    wfx_backend_names[backend]);
}

wfx_status wfx_device_describe(wfx_backend backend, unsigned index, wfx_device_info *out,
                               wfx_error *err)
{
    *out = (wfx_device_info){0};
    if (!wfx_backend_is_gpu(backend))
        return not_a_gpu(backend, err);
    return backend == WFX_BACKEND_CUDA ? wfx_cuda_describe(index, out, err)
                                       : wfx_opencl_describe(index, out, err);
}

wfx_status wfx_device_open(wfx_backend backend, unsigned index, wfx_device **out, wfx_error *err)
{
    *out = NULL;
    if (!wfx_backend_is_gpu(backend))
        return not_a_gpu(backend, err);
    return backend == WFX_BACKEND_CUDA ? wfx_cuda_open(index, out, err)
                                       : wfx_opencl_open(index, out, err);
}

void wfx_device_close(wfx_device *device)
{
    if (device)
        device->close(device);
}

/* The CUDA back end of a build without nvcc. */
#include "host/device/driver.h"

static wfx_status not_built(wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_DEVICE,
                    "this warpfx was built without CUDA; install the CUDA Toolkit and build it "
                    "again with nvcc on PATH, or use option 'backend=opencl' or cpu");
}

wfx_status wfx_cuda_describe(unsigned index, wfx_device_info *out, wfx_error *err)
{
    (void)index;
    (void)out;
    return not_built(err);
}

wfx_status wfx_cuda_open(unsigned index, wfx_device **out, wfx_error *err)
{
    (void)index;
    (void)out;
    return not_built(err);
}

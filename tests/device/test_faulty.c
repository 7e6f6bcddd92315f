/* `test_faulty BACKEND KERNEL` runs a broken kernel, and leaves the noticing to whatever runs it.
 */
#include "tests/device/open.h"

extern const wfx_gpu_program wfx_gpu_faulty;

int main(int argc, char **argv)
{
    wfx_device *device = test_open_device(argc, argv);
    wfx_gpu *gpu = &device->gpu;
    wfx_gpu_arg out = wfx_arg_buffer(NULL);
    wfx_gpu_launch launch = {.groups = {1, 1}, .threads = 64, .args = &out, .arg_count = 1};
    wfx_error err;

    wfx_status status = gpu->allocate(gpu, launch.threads * sizeof(float), &out.buffer, &err);
    if (status == WFX_OK)
        status = gpu->find_kernel(gpu, &wfx_gpu_faulty, argv[argc - 1], &launch.kernel, &err);
    if (status == WFX_OK)
        status = gpu->launch(gpu, &launch, &err);
    gpu->release(gpu, out.buffer);
    wfx_device_close(device);
    return status != WFX_OK;
}

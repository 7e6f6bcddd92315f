#include "host/device/cuda_code.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "host/device/device.h"

enum { OLDEST_NVRTC_VERSION = 12000 };

/* All of warpfx's own programs are built alike, so this one is asked for them all. */
extern const wfx_gpu_program wfx_gpu_gauge;

/* A plugin of ABI version 1 has a bare fatbin. It does not say which toolkit made it, so that is
 * taken to be warpfx's own. */
static wfx_cuda_code code_of(const wfx_gpu_program *program)
{
    if (strcmp(program->cuda_fatbin, WFX_CUDA_CODE_TAG) == 0)
        return *(const wfx_cuda_code *)program->cuda_fatbin;
    const wfx_cuda_code *own = wfx_gpu_gauge.cuda_fatbin;
    return (wfx_cuda_code){.fatbin = program->cuda_fatbin,
                           .fatbin_version = own ? own->fatbin_version : 0};
}

/* NVIDIA's own variable, by which its driver passes over cubins. */
static bool is_ptx_forced(void)
{
    const char *value = getenv("CUDA_FORCE_PTX_JIT");
    return value && strcmp(value, "1") == 0;
}

wfx_status wfx_cuda_choose_image(const wfx_gpu_program *program, const char *subject,
                                 int driver_version, const void **image, wfx_error *err)
{
    *image = NULL;
    if (!program->cuda_fatbin)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "%s was built without CUDA; build it again with nvcc on PATH, or use "
                        "option 'backend=opencl'",
                        subject);

    /* Cubins load on any driver of their toolkit's major version, and PTX on no older driver. */
    const wfx_cuda_code code = code_of(program);
    const int cubins_need = code.fatbin_version / 1000 * 1000;
    if (driver_version >= cubins_need)
        *image = code.fatbin;
    if (code.ptx && driver_version >= code.ptx_version && (!*image || is_ptx_forced()))
        *image = code.ptx;
    if (*image)
        return WFX_OK;

    const int needed = code.ptx && code.ptx_version < cubins_need ? code.ptx_version : cubins_need;
    return wfx_fail(err, WFX_ERR_DEVICE,
                    "the NVIDIA driver supports CUDA %d.%d, and %s was built for %d.%d or later; "
                    "update the driver, %sor use option 'backend=opencl'",
                    driver_version / 1000, driver_version % 1000 / 10, subject, needed / 1000,
                    needed % 1000 / 10,
                    driver_version >= OLDEST_NVRTC_VERSION
                        ? "build it again with -DWFX_NVRTC set to CUDA 12.0's libnvrtc.so.12, "
                        : "");
}

wfx_status wfx_cuda_check_built_in(int driver_version, wfx_error *err)
{
    const void *image = NULL;
    return wfx_cuda_choose_image(&wfx_gpu_gauge, "this warpfx", driver_version, &image, err);
}

wfx_status wfx_device_check_program(const wfx_device_info *info, const wfx_gpu_program *program,
                                    wfx_error *err)
{
    const void *image = NULL;
    if (!program || !info->cuda_version)
        return WFX_OK;
    return wfx_cuda_choose_image(program, program->name, info->cuda_version, &image, err);
}

int wfx_device_compiler_version(const wfx_device_info *info, const wfx_gpu_program *program)
{
    const void *image = NULL;
    wfx_error refusal;
    if (!info->cuda_version ||
        wfx_cuda_choose_image(program, "", info->cuda_version, &image, &refusal) != WFX_OK)
        return 0;
    const wfx_cuda_code code = code_of(program);
    return image == code.fatbin ? code.fatbin_version : code.ptx_version;
}

#include "host/device/cuda_driver.h"

#include <string.h>

#include "host/base/shared_library.h"
#include "host/device/cuda_code.h"

enum { OLDEST_CAPABILITY = 75 }; /* as in cmake/GpuPrograms.cmake */

#define QUOTED(expanded) #expanded
#define SYMBOL(function) {QUOTED(function), offsetof(wfx_cuda_driver, function)},
static const wfx_symbol symbols[] = {WFX_CUDA_FUNCTIONS(SYMBOL){0}};

static const char *way_out(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return "close other programs that use the GPU";
    case CUDA_ERROR_NO_DEVICE:
        return "check nvidia-smi and CUDA_VISIBLE_DEVICES";
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
        return "close the program that holds the GPU, or change its compute mode with nvidia-smi";
    case CUDA_ERROR_UNKNOWN:
        return "check that nvidia_uvm is loaded and that the GPU's compute mode is not prohibited";
    case CUDA_ERROR_MPS_CONNECTION_FAILED:
    case CUDA_ERROR_MPS_SERVER_NOT_READY:
    case CUDA_ERROR_MPS_MAX_CLIENTS_REACHED:
        return "check the MPS server that shares the GPU";
    case CUDA_ERROR_STUB_LIBRARY:
        return "take the CUDA Toolkit's stubs folder out of LD_LIBRARY_PATH";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
        return "restart the machine to finish the driver's update";
    case CUDA_ERROR_SYSTEM_NOT_READY:
        return "start nvidia-fabricmanager, which GPUs on an NVSwitch need";
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
        return "take CUDA's compat folder out of the library path";
    case CUDA_ERROR_NOT_INITIALIZED:
        return "start this process anew if it was forked from one that had used CUDA";
    case CUDA_ERROR_LAUNCH_TIMEOUT:
        return "lower option 'block', since a GPU that drives a display stops long kernels";
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
        return "update the NVIDIA driver";
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
        return "unset CUDA_DISABLE_JIT and CUDA_DISABLE_PTX_JIT";
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
        return "build warpfx with a CUDA Toolkit that knows this GPU";
    default:
        return "check the GPU with nvidia-smi";
    }
}

wfx_status wfx_cuda_check(const wfx_cuda_driver *cu, CUresult result, const char *doing,
                          wfx_error *err)
{
    if (result == CUDA_SUCCESS)
        return WFX_OK;
    const char *cause = NULL;
    cu->cuGetErrorString(result, &cause);
    return wfx_fail(err, result == CUDA_ERROR_OUT_OF_MEMORY ? WFX_ERR_MEMORY : WFX_ERR_DEVICE,
                    "CUDA could not %s: %s (error %d); %s, or use option 'backend=cpu'", doing,
                    cause ? cause : "unknown cause", (int)result, way_out(result));
}

static wfx_status start_driver(wfx_cuda_driver *cu, unsigned index, wfx_error *err)
{
    if (wfx_shared_library_load("libcuda.so.1", symbols, cu, err) != WFX_OK)
        return wfx_fail(
            err, WFX_ERR_DEVICE,
            "no usable NVIDIA driver (%s); install one, or use option 'backend=opencl' or cpu",
            err->message);

    int count = 0;
    CUresult result = cu->cuInit(0);
    if (result == CUDA_SUCCESS)
        result = cu->cuDriverGetVersion(&cu->version);
    if (result == CUDA_SUCCESS)
        result = cu->cuDeviceGetCount(&count);
    if (result != CUDA_SUCCESS)
        return wfx_cuda_check(cu, result, "start", err);

    const wfx_status status = wfx_cuda_check_built_in(cu->version, err);
    return status == WFX_OK ? wfx_check_index("CUDA", index, (unsigned)count, err) : status;
}

/* The API gives only the version of CUDA, which many releases of the driver share. */
static void read_release(wfx_device_info *info)
{
    FILE *file = fopen("/sys/module/nvidia/version", "re");
    if (!file || fscanf(file, "%63s", info->release) != 1)
        memcpy(info->release, info->driver, sizeof info->release);
    if (file)
        fclose(file);
}

static CUresult describe(wfx_cuda_driver *cu, wfx_device_info *info)
{
    int multiprocessors = 0, integrated = 0, unified = 0;
    size_t memory_bytes = 0;
    const struct {
        CUdevice_attribute name;
        int *value;
    } wanted[] = {
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &multiprocessors},
        {CU_DEVICE_ATTRIBUTE_INTEGRATED, &integrated},
        {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, &unified},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &cu->capability[0]},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &cu->capability[1]},
    };
    CUresult result = cu->cuDeviceGetName(info->name, sizeof info->name, cu->device);
    if (result == CUDA_SUCCESS)
        result = cu->cuDeviceTotalMem_v2(&memory_bytes, cu->device);
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted && result == CUDA_SUCCESS; i++)
        result = cu->cuDeviceGetAttribute(wanted[i].value, wanted[i].name, cu->device);

    info->compute_units = (uint32_t)multiprocessors;
    info->memory_bytes = info->free_bytes = info->max_buffer_bytes = memory_bytes;
    info->is_gpu = cu->capability[0] * 10 + cu->capability[1] >= OLDEST_CAPABILITY;
    if (!info->is_gpu)
        snprintf(info->problem, sizeof info->problem,
                 "%s has compute capability %d.%d, and the CUDA kernels need %d.%d; use "
                 "option 'backend=opencl'",
                 info->name, cu->capability[0], cu->capability[1], OLDEST_CAPABILITY / 10,
                 OLDEST_CAPABILITY % 10);
    /* With unified addressing, pinned memory has the same address on the GPU as on the host. */
    info->is_integrated = integrated && unified;
    info->has_fma = true;
    info->vendor_id = WFX_VENDOR_NVIDIA;
    info->cuda_version = cu->version;
    snprintf(info->driver, sizeof info->driver, "%d.%d", cu->version / 1000,
             cu->version % 1000 / 10);
    read_release(info);
    return result;
}

wfx_status wfx_cuda_find(unsigned index, wfx_cuda_driver *cu, wfx_device_info *info, wfx_error *err)
{
    const wfx_status status = start_driver(cu, index, err);
    if (status != WFX_OK)
        return status;

    CUresult result = cu->cuDeviceGet(&cu->device, (int)index);
    if (result == CUDA_SUCCESS)
        result = describe(cu, info);
    return wfx_cuda_check(cu, result, "describe the device", err);
}

wfx_status wfx_cuda_describe(unsigned index, wfx_device_info *out, wfx_error *err)
{
    wfx_cuda_driver cu = {0};
    return wfx_cuda_find(index, &cu, out, err);
}

wfx_status wfx_cuda_load_kernel(const wfx_cuda_driver *cu, wfx_gpu_kernel *kernel, wfx_error *err)
{
    const void *image = NULL;
    const wfx_status status =
        wfx_cuda_choose_image(kernel->program, kernel->program->name, cu->version, &image, err);
    if (status != WFX_OK)
        return status;

    CUmodule module = kernel->module;
    CUresult result = module ? CUDA_SUCCESS : cu->cuModuleLoadData(&module, image);
    if (result != CUDA_SUCCESS)
        return wfx_cuda_check(cu, result, "load the kernels", err);
    kernel->module = module;

    CUfunction function = NULL;
    result = cu->cuModuleGetFunction(&function, module, kernel->name);
    if (result == CUDA_ERROR_NOT_FOUND)
        return wfx_no_such_kernel(kernel, err);
    if (result == CUDA_SUCCESS)
        kernel->function = function;
    return wfx_cuda_check(cu, result, "load a kernel", err);
}

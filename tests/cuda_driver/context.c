/* The one device, and its primary context. */
#include <pthread.h>

#include "tests/cuda_driver/driver.h"

static bool initialised, forked;
static size_t retains;
static _Thread_local CUcontext current;

int standin_version(void)
{
    return (int)standin_setting("WFX_STANDIN_VERSION", CUDA_VERSION);
}

bool standin_is_forked(void)
{
    return forked;
}

static void note_fork(void)
{
    forked = true;
}

void standin_require_init(const char *function)
{
    require(initialised, "%s before cuInit", function);
}

void standin_require_context(const char *function)
{
    require(current == (CUcontext)&retains && retains, "%s without a current context", function);
}

static void require_device(CUdevice device)
{
    require(device == 0, "no such device");
}

__attribute__((destructor)) static void require_release(void)
{
    require(standin_is_hung() || !retains || forked, "leaked: context");
}

CUresult cuInit(unsigned Flags)
{
    CALL(ANYWHERE);
    require(!Flags, "cuInit takes no flags");
    if (!initialised)
        pthread_atfork(NULL, NULL, note_fork);
    initialised = true;
    return result;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    CALL(ANYWHERE);
    *driverVersion = standin_version();
    return result;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error ? "a stand-in's error" : "no error";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    CALL(ANYWHERE);
    *count = 1;
    return result;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    CALL(ANYWHERE);
    *device = 0;
    return ordinal ? CUDA_ERROR_INVALID_DEVICE : result;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    CALL(ANYWHERE);
    require_device(dev);
    snprintf(name, (size_t)len, "Stand-in GPU %d", dev);
    return result;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    CALL(ANYWHERE);
    require_device(dev);
    *bytes = standin_device_bytes();
    return result;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    CALL(ANYWHERE);
    require_device(dev);
    switch (attrib) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        *pi = 8;
        return result;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        *pi = 0;
        return result;
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
        *pi = (int)standin_setting("WFX_STANDIN_INTEGRATED", 0);
        return result;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
        *pi = 1;
        return result;
    default:
        standin_violation("attribute %d is not modelled", (int)attrib);
    }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    CALL(ANYWHERE);
    require_device(dev);
    retains++;
    *pctx = (CUcontext)&retains;
    return result;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
    RELEASING(ANYWHERE);
    require_device(dev);
    require(retains, "the context is released too often");
    if (--retains == 0)
        standin_require_no_handles();
    return result;
}

/* Reads the thread's own variable, so no failure of the device reaches it. */
CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    if (forked)
        return CUDA_ERROR_NOT_INITIALIZED;
    standin_count_context_query();
    *pctx = current;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    RELEASING(ANYWHERE);
    require(!ctx || ctx == STANDIN_FOREIGN_CONTEXT || (ctx == (CUcontext)&retains && retains),
            "not a live context");
    current = ctx;
    return result;
}

/* NVIDIA's driver API, opened at run time, and the devices that it offers. */
#ifndef WFX_DEVICE_CUDA_DRIVER_H
#define WFX_DEVICE_CUDA_DRIVER_H

#include <cuda.h>

#include "host/device/driver.h"

/* The driver never changes what an exported name means. cuda.h turns some of these names into
 * later versions, and then the symbol, its type and its structures all follow. The newest here is
 * of CUDA 11.4, and the graph nodes become those of 12.0 under that toolkit or a later one. */
/* clang-format off */
#define WFX_CUDA_FUNCTIONS(X) \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorString) \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetAttribute) \
    X(cuDeviceTotalMem_v2) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease_v2) \
    X(cuCtxGetCurrent) X(cuCtxSetCurrent) X(cuMemGetInfo_v2) \
    X(cuStreamCreate) X(cuStreamDestroy_v2) X(cuStreamQuery) X(cuStreamWaitEvent) \
    X(cuEventCreate) X(cuEventDestroy_v2) X(cuEventRecord) X(cuEventQuery) \
    X(cuMemAlloc_v2) X(cuMemFree_v2) X(cuMemHostAlloc) X(cuMemFreeHost) X(cuMemsetD8Async) \
    X(cuMemcpyHtoDAsync_v2) X(cuMemcpyDtoHAsync_v2) \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuLaunchKernel) \
    X(cuGraphCreate) X(cuGraphDestroy) X(cuGraphAddKernelNode) X(cuGraphInstantiateWithFlags) \
    X(cuGraphExecDestroy) X(cuGraphExecKernelNodeSetParams) X(cuGraphLaunch)
/* clang-format on */

typedef struct wfx_cuda_driver {
#define POINTER(function) __typeof__(function) *(function);
    WFX_CUDA_FUNCTIONS(POINTER)
#undef POINTER
    int version; /* 1000 times the major and 10 times the minor */
    CUdevice device;
    int capability[2]; /* major and minor */
} wfx_cuda_driver;

/* Loads and starts the driver, and finds and describes device `index`. Refuses a driver that is too
 * old for the embedded kernels. */
wfx_status wfx_cuda_find(unsigned index, wfx_cuda_driver *cu, wfx_device_info *info,
                         wfx_error *err);

/* Completes a kernel's entry, loading its program if need be into the current context. */
wfx_status wfx_cuda_load_kernel(const wfx_cuda_driver *cu, wfx_gpu_kernel *kernel, wfx_error *err);

/* Turns a result into a status. `doing` completes "could not ...". */
wfx_status wfx_cuda_check(const wfx_cuda_driver *cu, CUresult result, const char *doing,
                          wfx_error *err);

#endif

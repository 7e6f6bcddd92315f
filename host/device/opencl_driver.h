/* The OpenCL 1.2 loader, opened at run time, and the devices that it offers. */
#ifndef WFX_DEVICE_OPENCL_DRIVER_H
#define WFX_DEVICE_OPENCL_DRIVER_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "host/device/driver.h"

/* clang-format off */
#define WFX_OPENCL_FUNCTIONS(X) \
    X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) \
    X(clCreateContext) X(clReleaseContext) \
    X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clFlush) \
    X(clCreateBuffer) X(clReleaseMemObject) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject) \
    X(clEnqueueFillBuffer) X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) \
    X(clCreateProgramWithSource) X(clBuildProgram) X(clGetProgramBuildInfo) X(clReleaseProgram) \
    X(clCreateKernel) X(clGetKernelWorkGroupInfo) X(clReleaseKernel) \
    X(clSetKernelArg) X(clEnqueueNDRangeKernel) \
    X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrierWithWaitList) \
    X(clGetEventInfo) X(clWaitForEvents) X(clReleaseEvent)
/* clang-format on */

typedef struct wfx_opencl_driver {
#define POINTER(function) __typeof__(function) *(function);
    WFX_OPENCL_FUNCTIONS(POINTER)
#undef POINTER
    cl_platform_id platform;
    cl_device_id device;
    cl_device_fp_config float_abilities;
} wfx_opencl_driver;

/* Loads the driver, and finds and describes device `index`. */
wfx_status wfx_opencl_find(unsigned index, wfx_opencl_driver *cl, wfx_device_info *info,
                           wfx_error *err);

/* Completes a kernel's entry, building its program if need be. */
wfx_status wfx_opencl_load_kernel(const wfx_opencl_driver *cl, cl_context context,
                                  wfx_gpu_kernel *kernel, wfx_error *err);

/* Turns a result into a status. `doing` completes "could not ...". */
wfx_status wfx_opencl_check(cl_int result, const char *doing, wfx_error *err);

#endif

#include "host/device/opencl_driver.h"

#include <stdlib.h>
#include <string.h>

#include "host/base/shared_library.h"

enum { MAX_PLATFORMS = 16, MAX_PLATFORM_DEVICES = 64, MAX_TEXT_BYTES = 1024 };

#define SYMBOL(function) {#function, offsetof(wfx_opencl_driver, function)},
static const wfx_symbol symbols[] = {WFX_OPENCL_FUNCTIONS(SYMBOL){0}};

static const char *way_out(cl_int result)
{
    switch (result) {
    case CL_DEVICE_NOT_AVAILABLE:
        return "close the program that holds the GPU, or choose another with option 'gpu'";
    case CL_COMPILER_NOT_AVAILABLE:
        return "install the OpenCL compiler that goes with the GPU's driver";
    case CL_OUT_OF_RESOURCES:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
        return "close other programs that use the GPU, or lower option 'block' if it drives a "
               "display";
    default:
        return "update the GPU's driver";
    }
}

wfx_status wfx_opencl_check(cl_int result, const char *doing, wfx_error *err)
{
    if (result == CL_SUCCESS)
        return WFX_OK;
    if (result == CL_OUT_OF_HOST_MEMORY || result == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        return wfx_fail(
            err, WFX_ERR_MEMORY,
            "OpenCL has no memory left to %s; shrink the job, or use option 'backend=cpu'", doing);
    return wfx_fail(err, WFX_ERR_DEVICE,
                    "OpenCL could not %s (error %d); %s, or use option 'backend=cpu'", doing,
                    result, way_out(result));
}

typedef struct property {
    cl_device_info name;
    size_t bytes;
    void *value;
} property;

/* Reads up to the property with no name. */
static wfx_status read_properties(const wfx_opencl_driver *cl, const property *wanted,
                                  wfx_error *err)
{
    cl_int result = CL_SUCCESS;
    for (; wanted->name && result == CL_SUCCESS; wanted++)
        result = cl->clGetDeviceInfo(cl->device, wanted->name, wanted->bytes, wanted->value, NULL);
    return wfx_opencl_check(result, "describe the device", err);
}

/* Refuses a device that offers less than gpu.h promises to kernels. */
static wfx_status check_limits(const wfx_opencl_driver *cl, const char *device_name, wfx_error *err)
{
    char version[MAX_TEXT_BYTES] = "";
    size_t threads = 0;
    cl_ulong shared_bytes = 0;
    const property wanted[] = {
        {CL_DEVICE_VERSION, sizeof version, version},
        {CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof threads, &threads},
        {CL_DEVICE_LOCAL_MEM_SIZE, sizeof shared_bytes, &shared_bytes},
        {0},
    };
    const wfx_status status = read_properties(cl, wanted, err);
    if (status != WFX_OK)
        return status;

    /* The loader would call an older driver's missing functions through null pointers. */
    if (strverscmp(version, "OpenCL 1.2") < 0)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "%s offers %s, and warpfx needs OpenCL 1.2; update its driver (Mesa 25.0 "
                        "will do), or use option 'backend=cpu'",
                        device_name, version);
    if (threads < WFX_GPU_GROUP_THREADS || shared_bytes < WFX_GPU_SHARED_BYTES)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "%s offers groups of %zu threads with %llu bytes of local memory, and "
                        "warpfx needs %d with %d; update its driver (Mesa 25.0 will do), choose "
                        "another with option 'gpu', or use option 'backend=cpu'",
                        device_name, threads, (unsigned long long)shared_bytes,
                        WFX_GPU_GROUP_THREADS, WFX_GPU_SHARED_BYTES);
    return WFX_OK;
}

/* Devices are numbered in this order. Mesa's Clover, which stops at OpenCL 1.1, often offers a GPU
 * ahead of the driver that can run it. A user who has installed the vendor's driver means to use
 * it, whereas Rusticl comes with the desktop. */
typedef enum rank { VENDOR_GPU, RUSTICL_GPU, UNFIT_GPU, OTHER, UNFIT_OTHER, RANK_COUNT } rank;

static rank rank_device(const wfx_opencl_driver *cl)
{
    cl_device_type type = 0;
    char platform[MAX_TEXT_BYTES] = "";
    wfx_error problem;
    cl->clGetDeviceInfo(cl->device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    cl->clGetPlatformInfo(cl->platform, CL_PLATFORM_NAME, sizeof platform, platform, NULL);
    const bool fit = check_limits(cl, "", &problem) == WFX_OK;
    if (!(type & CL_DEVICE_TYPE_GPU))
        return fit ? OTHER : UNFIT_OTHER;
    if (!fit)
        return UNFIT_GPU;
    return strcmp(platform, "rusticl") == 0 ? RUSTICL_GPU : VENDOR_GPU;
}

/* Chooses device `index` if there is one, and returns how many were passed on the way, itself
 * included. A platform that fails to answer has no devices, so that it cannot hide the others. */
static unsigned choose_device(wfx_opencl_driver *cl, unsigned index)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (cl->clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return 0;

    unsigned passed = 0;
    for (rank wanted = VENDOR_GPU; wanted < RANK_COUNT; wanted++) {
        for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
            cl_device_id devices[MAX_PLATFORM_DEVICES];
            cl_uint count = 0;
            cl->platform = platforms[p];
            if (cl->clGetDeviceIDs(cl->platform, CL_DEVICE_TYPE_ALL, MAX_PLATFORM_DEVICES, devices,
                                   &count) != CL_SUCCESS)
                continue;
            for (cl_uint d = 0; d < count && d < MAX_PLATFORM_DEVICES; d++) {
                cl->device = devices[d];
                if (rank_device(cl) == wanted && passed++ == index)
                    return passed;
            }
        }
    }
    return passed;
}

/* Mesa's Rusticl shows only the devices of the drivers that this variable names, and has no other
 * switch. A user's own setting stands. */
static void enable_rusticl(void)
{
    setenv("RUSTICL_ENABLE", "radeonsi,iris,asahi,freedreno,panfrost,llvmpipe", false);
}

/* A driver that is still starting for one thread may tell another that it has no devices. */
static unsigned choose_device_alone(wfx_opencl_driver *cl, unsigned index)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    enable_rusticl();
    const unsigned passed = choose_device(cl, index);
    pthread_mutex_unlock(&lock);
    return passed;
}

wfx_status wfx_opencl_find(unsigned index, wfx_opencl_driver *cl, wfx_device_info *info,
                           wfx_error *err)
{
    if (wfx_shared_library_load("libOpenCL.so.1", symbols, cl, err) != WFX_OK)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "no usable OpenCL driver (%s); install mesa-opencl-icd for an AMD or Intel "
                        "GPU, or NVIDIA's driver, or use option 'backend=cpu'",
                        err->message);
    wfx_status status = wfx_check_index("OpenCL", index, choose_device_alone(cl, index), err);
    if (status != WFX_OK)
        return status;

    /* A text that does not fit is an error, not cut short. */
    char name[MAX_TEXT_BYTES] = "", driver[MAX_TEXT_BYTES] = "";
    cl_device_type type = 0;
    cl_bool unified = CL_FALSE;
    const property wanted[] = {
        {CL_DEVICE_NAME, sizeof name, name},
        {CL_DRIVER_VERSION, sizeof driver, driver},
        {CL_DEVICE_SINGLE_FP_CONFIG, sizeof cl->float_abilities, &cl->float_abilities},
        {CL_DEVICE_TYPE, sizeof type, &type},
        {CL_DEVICE_VENDOR_ID, sizeof info->vendor_id, &info->vendor_id},
        {CL_DEVICE_MAX_COMPUTE_UNITS, sizeof info->compute_units, &info->compute_units},
        {CL_DEVICE_GLOBAL_MEM_SIZE, sizeof info->memory_bytes, &info->memory_bytes},
        {CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof info->max_buffer_bytes, &info->max_buffer_bytes},
        {0},
    };
    status = read_properties(cl, wanted, err);
    info->is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
    info->is_gpu = rank_device(cl) < UNFIT_GPU && !info->is_cpu;
    info->is_integrated = unified;
    info->has_fma = (cl->float_abilities & CL_FP_FMA) != 0;
    info->free_bytes = info->memory_bytes;
    snprintf(info->name, sizeof info->name, "%.*s", (int)sizeof info->name - 1, name);
    snprintf(info->driver, sizeof info->driver, "%.*s", (int)sizeof info->driver - 1, driver);
    memcpy(info->release, info->driver, sizeof info->release);
    wfx_error problem;
    if (check_limits(cl, info->name, &problem) != WFX_OK)
        snprintf(info->problem, sizeof info->problem, "%.*s", (int)sizeof info->problem - 1,
                 problem.message);
    return status;
}

wfx_status wfx_opencl_describe(unsigned index, wfx_device_info *out, wfx_error *err)
{
    wfx_opencl_driver cl = {0};
    return wfx_opencl_find(index, &cl, out, err);
}

/* Quotes the start of the compiler's log, on one line. */
static wfx_status build_failed(const wfx_opencl_driver *cl, cl_program module, const char *name,
                               wfx_error *err)
{
    size_t bytes = 0;
    cl->clGetProgramBuildInfo(module, cl->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (!log)
        return wfx_out_of_memory(err);
    cl->clGetProgramBuildInfo(module, cl->device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    for (char *newline = strchr(log, '\n'); newline; newline = strchr(newline, '\n'))
        *newline = ' ';
    wfx_error_set(err,
                  "the OpenCL driver could not compile the %s kernels (%.1500s); update it, or "
                  "use option 'backend=cpu'",
                  name, log);
    free(log);
    return WFX_ERR_DEVICE;
}

static wfx_status build_program(const wfx_opencl_driver *cl, cl_context context,
                                wfx_gpu_kernel *kernel, wfx_error *err)
{
    const char *source = kernel->program->opencl_source;
    cl_int result = CL_SUCCESS;
    cl_program module = cl->clCreateProgramWithSource(context, 1, &source, NULL, &result);
    if (result != CL_SUCCESS)
        return wfx_opencl_check(result, "take a program", err);

    /* Some compilers count their warnings on the user's terminal. Unless asked, a quotient may be
     * 2.5 ulp out and a root 3, where CUDA and C round both correctly. */
    char options[128];
    snprintf(options, sizeof options, "-cl-std=CL1.2 -w%s%s",
             cl->float_abilities & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                 ? " -cl-fp32-correctly-rounded-divide-sqrt"
                 : "",
             cl->float_abilities & CL_FP_FMA ? "" : " -DWFX_NO_FMA");
    result = cl->clBuildProgram(module, 1, &cl->device, options, NULL, NULL);
    const wfx_status status = result == CL_BUILD_PROGRAM_FAILURE
                                  ? build_failed(cl, module, kernel->program->name, err)
                                  : wfx_opencl_check(result, "build a program", err);
    if (status == WFX_OK)
        kernel->module = module;
    else
        cl->clReleaseProgram(module);
    return status;
}

static wfx_status check_group_size(const wfx_opencl_driver *cl, cl_kernel function,
                                   const char *name, wfx_error *err)
{
    size_t stated[3] = {0}, most = 0;
    cl_int result = cl->clGetKernelWorkGroupInfo(
        function, cl->device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof stated, stated, NULL);
    if (result == CL_SUCCESS)
        result = cl->clGetKernelWorkGroupInfo(function, cl->device, CL_KERNEL_WORK_GROUP_SIZE,
                                              sizeof most, &most, NULL);
    const size_t needed = stated[0] ? stated[0] : WFX_GPU_GROUP_THREADS;
    if (result == CL_SUCCESS && most < needed)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "this OpenCL device runs kernel %s in groups of %zu threads, and warpfx "
                        "needs %zu; choose another with option 'gpu', or use option 'backend=cpu'",
                        name, most, needed);
    return wfx_opencl_check(result, "describe a kernel", err);
}

wfx_status wfx_opencl_load_kernel(const wfx_opencl_driver *cl, cl_context context,
                                  wfx_gpu_kernel *kernel, wfx_error *err)
{
    wfx_status status = kernel->module ? WFX_OK : build_program(cl, context, kernel, err);
    if (status != WFX_OK)
        return status;

    cl_int result = CL_SUCCESS;
    cl_kernel function = cl->clCreateKernel(kernel->module, kernel->name, &result);
    if (result == CL_INVALID_KERNEL_NAME)
        return wfx_no_such_kernel(kernel, err);
    if (result != CL_SUCCESS)
        return wfx_opencl_check(result, "create a kernel", err);

    status = check_group_size(cl, function, kernel->name, err);
    if (status == WFX_OK)
        kernel->function = function;
    else
        cl->clReleaseKernel(function);
    return status;
}

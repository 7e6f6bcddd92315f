/* The checks on a kernel's launch. */
#include "tests/cuda_driver/access.h"
#include "tests/cuda_driver/driver.h"

enum { MAX_GROUPS_Y = 65535 };

/* The driver is told no sizes, so an argument is judged by the eight bytes at its address. Those
 * may reach past a 32-bit value, but being aligned they stay within its page. */
__attribute__((no_sanitize("address"), noinline)) static uint64_t peek(const void *argument)
{
    return *(const volatile uint64_t *)argument;
}

static bool is_pointer(uint64_t value)
{
    return !value || standin_is_allocated(value);
}

static size_t shared_bytes(const standin_kernel *kernel)
{
    require(kernel->shared_count <= MAX_SHARED_ARRAYS,
            "%s: more than %d shared arrays are not modelled", kernel->name, MAX_SHARED_ARRAYS);
    size_t bytes = 0;
    for (size_t array = 0; array < kernel->shared_count; array++)
        bytes += kernel->shared_bytes[array];
    return bytes;
}

static uint64_t copy_argument(const standin_kernel *kernel, size_t index, const void *argument)
{
    const bool aligned = (uintptr_t)argument % sizeof(CUdeviceptr) == 0;
    uint64_t value = 0;
    if (kernel->types[index] == 'p') {
        require(aligned && is_pointer(peek(argument)), "%s: argument %zu is not a buffer",
                kernel->name, index + 1);
        memcpy(&value, argument, sizeof(CUdeviceptr));
    } else {
        require(!aligned || !standin_is_buffer(peek(argument)),
                "%s: argument %zu is a buffer, not 32 bits", kernel->name, index + 1);
        memcpy(&value, argument, sizeof(uint32_t));
    }
    return value;
}

/* warpfx ends its arguments with NULL, which lets them be counted. */
standin_launch standin_prepare(const CUDA_KERNEL_NODE_PARAMS *params)
{
    require(params->func && params->kernelParams && !params->extra,
            "only launches by func and kernelParams are modelled");
    standin_check("function", params->func);
    const standin_kernel *kernel = params->func->kernel;
    require(params->gridDimX && params->gridDimX <= INT32_MAX && params->gridDimY &&
                params->gridDimY <= MAX_GROUPS_Y && params->gridDimZ == 1,
            "%s: the grid is out of limits", kernel->name);
    require(params->blockDimX && params->blockDimX <= WFX_GPU_GROUP_THREADS &&
                params->blockDimY == 1 && params->blockDimZ == 1,
            "%s: the group is out of limits", kernel->name);
    require(shared_bytes(kernel) + params->sharedMemBytes <= WFX_GPU_SHARED_BYTES,
            "%s: too much shared memory", kernel->name);

    standin_launch launch = {
        params->func, kernel, {params->gridDimX, params->gridDimY}, params->blockDimX, {0}};
    const size_t count = strlen(kernel->types);
    for (size_t i = 0; i < count; i++) {
        require(params->kernelParams[i], "%s: too few arguments", kernel->name);
        launch.values[i] = copy_argument(kernel, i, params->kernelParams[i]);
    }
    require(!params->kernelParams[count], "%s: too many arguments", kernel->name);
    return launch;
}

void standin_queue_launch(CUstream stream, const standin_launch *launch)
{
    const standin_kernel *kernel = launch->kernel;
    standin_check("function", launch->function);
    for (size_t i = 0; kernel->types[i]; i++)
        require(kernel->types[i] != 'p' || is_pointer(launch->values[i]),
                "%s: argument %zu has been freed", kernel->name, i + 1);
    standin_queue(stream, (standin_work){.kind = KERNEL_RUN, .launch = *launch});
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    CALL(IN_CONTEXT);
    const standin_launch launch = standin_prepare(
        &(CUDA_KERNEL_NODE_PARAMS){f, gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ,
                                   sharedMemBytes, .kernelParams = kernelParams, .extra = extra});
    standin_queue_launch(hStream, &launch);
    standin_counts.launches++;
    return result;
}

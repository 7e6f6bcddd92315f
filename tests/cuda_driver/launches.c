/* Modules, and the checks on a kernel's launch. */
#include "tests/cuda_driver/driver.h"

enum { FATBIN_HEADER_BYTES = 16, MAX_GROUPS_Y = 65535 };

/* A function is a handle of its own, which ends with its module. */
struct CUfunc_st {
    const standin_kernel *kernel;
    CUfunction older;
};

struct CUmod_st {
    const standin_program *program;
    CUfunction newest;
};

/* A fatbin's header ends in the size of the rest. */
CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    CALL(IN_CONTEXT);
    for (const standin_program *const *p = standin_programs; *p; p++) {
        const uint64_t *known = (*p)->embedded->cuda_fatbin;
        if (!memcmp(known, image, FATBIN_HEADER_BYTES) &&
            !memcmp(known, image, FATBIN_HEADER_BYTES + known[1])) {
            *module = standin_create("module", sizeof(struct CUmod_st));
            (*module)->program = *p;
            return result;
        }
    }
    return CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleUnload(CUmodule hmod)
{
    RELEASING(IN_CONTEXT);
    standin_check("module", hmod);
    while (hmod->newest) {
        CUfunction function = hmod->newest;
        require(!standin_is_in_use(function, sizeof *function),
                "unloading a module that queued work uses");
        hmod->newest = function->older;
        standin_destroy("function", function);
    }
    standin_destroy("module", hmod);
    return result;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    CALL(IN_CONTEXT);
    standin_check("module", hmod);
    for (const standin_kernel *k = hmod->program->kernels; k->name; k++)
        if (strcmp(k->name, name) == 0) {
            *hfunc = standin_create("function", sizeof(struct CUfunc_st));
            **hfunc = (struct CUfunc_st){k, hmod->newest};
            hmod->newest = *hfunc;
            return result;
        }
    return CUDA_ERROR_NOT_FOUND;
}

/* The driver is told no sizes, so an argument is judged by the eight bytes at its address. Those
 * may reach past a 32-bit value, but being aligned they stay within its page. */
__attribute__((no_sanitize("address"), noinline)) static uint64_t peek(const void *argument)
{
    return *(const volatile uint64_t *)argument;
}

static uint64_t copy_argument(const standin_kernel *kernel, size_t index, const void *argument)
{
    const bool aligned = (uintptr_t)argument % sizeof(CUdeviceptr) == 0;
    const bool is_buffer = aligned && standin_is_buffer(peek(argument));
    uint64_t value = 0;
    if (kernel->types[index] == 'p') {
        require(is_buffer || (aligned && !peek(argument)), "%s: argument %zu is not a buffer",
                kernel->name, index + 1);
        memcpy(&value, argument, sizeof(CUdeviceptr));
    } else {
        require(!is_buffer, "%s: argument %zu is a buffer, not 32 bits", kernel->name, index + 1);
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
    require(kernel->shared_bytes + params->sharedMemBytes <= WFX_GPU_SHARED_BYTES,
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
        require(kernel->types[i] != 'p' || !launch->values[i] ||
                    standin_is_buffer(launch->values[i]),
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

/* The GPU as an effect sees it: buffers, kernels and launches, the same on CUDA and OpenCL.
 * One thread at a time may use a wfx_gpu, and it may be a different thread each time. */
#ifndef WARPFX_GPU_H
#define WARPFX_GPU_H

#include <warpfx/bus.h>
#include <warpfx/status.h>

/* Every device offers at least this much, so kernels may rely on it. */
enum {
    WFX_GPU_GROUP_THREADS = 256,
    WFX_GPU_SHARED_BYTES = 32768,
    WFX_GPU_MAX_ARGS = 24,
};

#define WFX_CUDA_CODE_TAG "WFXCUDA"

/* A program as CUDA's compilers built it. Their versions read as 12020 does for 12.2. */
typedef struct wfx_cuda_code {
    char tag[8]; /* WFX_CUDA_CODE_TAG, with which nothing that a driver loads begins */
    const void *fatbin;
    const char *ptx; /* for drivers that are too old for the fatbin, or NULL */
    int32_t fatbin_version, ptx_version;
} wfx_cuda_code;

/* One kernel source file, as the build embeds it. It must outlive the device. */
typedef struct wfx_gpu_program {
    const char *name;
    const char *opencl_source;
    /* A fatbin or, since version 2 of the ABI, a wfx_cuda_code. NULL when built without nvcc. */
    const void *cuda_fatbin;
} wfx_gpu_program;

typedef struct wfx_gpu_kernel wfx_gpu_kernel;

typedef enum wfx_gpu_arg_type { WFX_ARG_BUFFER, WFX_ARG_U32, WFX_ARG_F32 } wfx_gpu_arg_type;

typedef struct wfx_gpu_arg {
    wfx_gpu_arg_type type;
    union {
        wfx_gpu_buffer *buffer;
        uint32_t u32;
        float f32;
    };
} wfx_gpu_arg;

static inline wfx_gpu_arg wfx_arg_buffer(wfx_gpu_buffer *buffer)
{
    const wfx_gpu_arg arg = {WFX_ARG_BUFFER, {buffer}};
    return arg;
}

static inline wfx_gpu_arg wfx_arg_u32(size_t value)
{
    wfx_gpu_arg arg = {WFX_ARG_U32, {NULL}};
    arg.u32 = (uint32_t)value;
    return arg;
}

static inline wfx_gpu_arg wfx_arg_f32(float value)
{
    wfx_gpu_arg arg = {WFX_ARG_F32, {NULL}};
    arg.f32 = value;
    return arg;
}

typedef struct wfx_gpu_launch {
    wfx_gpu_kernel *kernel;
    uint32_t groups[2]; /* both at least 1; the second at most 65,535 */
    uint32_t threads;   /* per group, along the first axis */
    const wfx_gpu_arg *args;
    size_t arg_count;
} wfx_gpu_launch;

/* Errors: WFX_ERR_MEMORY, or WFX_ERR_DEVICE, after which only releasing is of use. */
typedef struct wfx_gpu wfx_gpu;
struct wfx_gpu {
    /* Zeroed memory, ready for any later call. On failure *out is NULL. [set-up] */
    wfx_status (*allocate)(wfx_gpu *gpu, size_t bytes, wfx_gpu_buffer **out, wfx_error *err);

    /* Waits for queued work first. Accepts NULL. [set-up] */
    void (*release)(wfx_gpu *gpu, wfx_gpu_buffer *buffer);

    /* Copies from ordinary memory, after every earlier launch, and waits until done. [set-up] */
    wfx_status (*write)(wfx_gpu *gpu, wfx_gpu_buffer *to, size_t offset_bytes, const void *from,
                        size_t bytes, wfx_error *err);

    /* Copies to ordinary memory, after every earlier launch, and waits until done. [set-up] */
    wfx_status (*read)(wfx_gpu *gpu, void *to, wfx_gpu_buffer *from, size_t offset_bytes,
                       size_t bytes, wfx_error *err);

    /* Queues zeroing of the whole buffer behind the earlier launches, and returns. */
    wfx_status (*clear)(wfx_gpu *gpu, wfx_gpu_buffer *buffer, wfx_error *err);

    /* Loads the program on first use. The device owns the kernel. [set-up] */
    wfx_status (*find_kernel)(wfx_gpu *gpu, const wfx_gpu_program *program, const char *name,
                              wfx_gpu_kernel **out, wfx_error *err);

    /* Queues a kernel behind the earlier ones and returns; the arguments are copied. */
    wfx_status (*launch)(wfx_gpu *gpu, const wfx_gpu_launch *launch, wfx_error *err);
};

#endif

/* Lets one kernel source build with nvcc, as OpenCL C 1.2, and as C. See docs/writing-plugins.md.
 *
 *     KERNEL_OF(256) void scale(GLOBAL float *RESTRICT samples, u32 count, float gain)
 *
 * KERNEL_OF states the group's size, so that a compiler knows how many registers a thread may have.
 * Plain KERNEL runs in groups of any size up to GROUP_THREADS.
 *
 * Only what all three share is allowed: vectors have .x to .w but no operators, every pointer is
 * marked GLOBAL or SHARED_PTR unless it is to a thread's own variable, and SHARED arrays are
 * declared in the kernel's outermost block. */
#ifndef WFX_KERNELS_GPU_DIALECT_H
#define WFX_KERNELS_GPU_DIALECT_H

#define GROUP_THREADS 256 /* the most in a group: WFX_GPU_GROUP_THREADS */
#define WARP_THREADS 32

typedef unsigned int u32;

#if defined(__CUDACC__)

#define KERNEL extern "C" __global__ __launch_bounds__(GROUP_THREADS)
/* Room for 512 threads on a multiprocessor, which leaves each 128 registers. */
#define KERNEL_OF(threads) extern "C" __global__ __launch_bounds__(threads, 512 / (threads))
#define DEVFN [[maybe_unused]] static __device__ __forceinline__
#define GLOBAL
#define RESTRICT __restrict__
#define SHARED __shared__
#define SHARED_PTR
#define BARRIER() __syncthreads()
#define THREAD_ID threadIdx.x
#define GROUP_SIZE blockDim.x
#define GROUP_X blockIdx.x
#define GROUP_Y blockIdx.y
#define UNROLL _Pragma("unroll")
#define F2(x, y) make_float2(x, y)
#define F4(x, y, z, w) make_float4(x, y, z, w)

#elif defined(__OPENCL_VERSION__)

#define KERNEL __kernel
#define KERNEL_OF(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1)))
#define DEVFN static inline __attribute__((always_inline))
#define GLOBAL __global
#define RESTRICT restrict
#define SHARED __local
#define SHARED_PTR __local
/* Both fences, as on CUDA: a group also sees its own earlier writes to global memory. */
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define THREAD_ID ((u32)get_local_id(0))
#define GROUP_SIZE ((u32)get_local_size(0))
#define GROUP_X ((u32)get_group_id(0))
#define GROUP_Y ((u32)get_group_id(1))
#define UNROLL _Pragma("unroll")
#define F2(x, y) ((float2)((x), (y)))
#define F4(x, y, z, w) ((float4)((x), (y), (z), (w)))

/* Where the hardware lacks it, the driver would emulate the single rounding, at great cost. */
#if defined(WFX_NO_FMA)
#undef fma
#define fma(a, b, c) ((a) * (b) + (c))
#endif

#else /* C */

#include <stddef.h>
#include <tgmath.h>
#undef I
#undef complex

typedef struct __attribute__((aligned(8))) float2 {
    float x, y;
} float2;

typedef struct __attribute__((aligned(16))) float4 {
    float x, y, z, w;
} float4;

typedef struct wfx_fiber_place {
    u32 thread, group_size, group_x, group_y;
} wfx_fiber_place;

#if defined(WFX_C_BUILD) /* a plugin's CPU path, where each thread runs to its end in turn */

/* In the default model, a thread's first use would allocate. */
static _Thread_local __attribute__((tls_model("initial-exec"))) wfx_fiber_place wfx_fiber;

/* Without the instruction, each fma() is a call to libm. */
#if defined(__x86_64__) && !defined(__clang__)
#define WFX_CLONED __attribute__((target_clones("fma", "default")))
#else
#define WFX_CLONED
#endif

#define WFX_RUN_GROUP(name, threads, call)                                         \
    WFX_CLONED static void name(const wfx_gpu_arg *wfx_args, u32 wfx_x, u32 wfx_y, \
                                u32 wfx_threads)                                   \
    {                                                                              \
        (void)wfx_threads;                                                         \
        for (u32 wfx_thread = 0; wfx_thread < (threads); wfx_thread++) {           \
            wfx_fiber = (wfx_fiber_place){wfx_thread, threads, wfx_x, wfx_y};      \
            call;                                                                  \
        }                                                                          \
    }

#define KERNEL static inline __attribute__((always_inline))
#define DEVFN static inline __attribute__((always_inline, unused))
#define RESTRICT restrict
#define SHARED
#define BARRIER() ((void)0) /* a file that has one is given groups of one thread */

#else /* a test's, where whoever runs the kernel makes each thread a fiber */

extern wfx_fiber_place wfx_fiber;
void wfx_fiber_barrier(const char *file, int line);

#define KERNEL static
#define DEVFN static inline __attribute__((unused))
#define RESTRICT /* other fibers write through the same pointer at every barrier */
#define SHARED static __attribute__((section("wfx_shared")))
#define BARRIER() wfx_fiber_barrier(__FILE__, __LINE__)

#endif

#define KERNEL_OF(threads) KERNEL
#define GLOBAL
#define SHARED_PTR
#define THREAD_ID (+wfx_fiber.thread)
#define GROUP_SIZE (+wfx_fiber.group_size)
#define GROUP_X (+wfx_fiber.group_x)
#define GROUP_Y (+wfx_fiber.group_y)
#define UNROLL
#define F2(x, y) ((float2){(x), (y)})
#define F4(x, y, z, w) ((float4){(x), (y), (z), (w)})
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))

#endif

#if defined(__CUDACC__) || defined(__OPENCL_VERSION__)
/* The `value` of thread THREAD_ID ^ lane_mask, for a mask below WARP_THREADS. Every thread of the
 * group calls it together, and groups are whole warps. `scratch` holds a float for each thread;
 * only OpenCL touches it, so do not count on this as a barrier. */
DEVFN float shuffle_xor(float value, u32 lane_mask, SHARED_PTR float *scratch)
{
#if defined(__CUDACC__)
    (void)scratch;
    return __shfl_xor_sync(0xffffffffu, value, lane_mask);
#else
    scratch[THREAD_ID] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    const float theirs = scratch[THREAD_ID ^ lane_mask];
    barrier(CLK_LOCAL_MEM_FENCE);
    return theirs;
#endif
}
#endif

#endif

/* What the CUDA and OpenCL back ends have in common. Private to host/device.
 *
 * Real drivers impose these rules. PoCL would not notice if an OpenCL one were broken.
 *
 * Both
 * - A real-time worker must not spin, as NVIDIA's and Intel's clWaitForEvents() do, and no driver's
 *   wait has a time-out. So the host polls, between naps of 10 us to 1 ms.
 * - The time-out is 5 s, plus the time of the queued work at 1e9 flops or bytes a second. On a
 *   device that is no GPU, it is 60 s and 1e7.
 * - Nothing of a hung GPU is freed, since that would wait for ever.
 *
 * OpenCL
 * - A queue is flushed before another waits for its event.
 * - A cl_kernel holds its arguments, so a lock covers setting them and queuing it.
 * - Only a command's event reports its failure; clFinish() does not.
 * - Drivers allocate on first use, so a new buffer is zeroed at once.
 * - One thread at a time lists the devices.
 * - A driver would emulate a missing fused multiply-add at great cost, so kernels for such a device
 *   are built with WFX_NO_FMA.
 *
 * CUDA
 * - Every entry makes the primary context current, and puts the caller's back. On the GPU's own
 *   worker it stays current.
 * - Synchronous copies use the legacy stream, so `write` and `read` go through pinned memory.
 * - A full launch queue blocks, so it is drained every 256 launches.
 */
#ifndef WFX_DEVICE_DRIVER_H
#define WFX_DEVICE_DRIVER_H

#include "host/device/device.h"

/* Memory as the driver gave it. */
typedef struct wfx_gpu_block {
    struct wfx_gpu_block *next; /* among the idle ones */
    size_t bytes;
    bool pinned;
    uint64_t released_at; /* the GPU's count of batches */
    void *memory;         /* where the host sees a pinned one */
    union {
        unsigned long long address; /* CUdeviceptr */
        void *object;               /* cl_mem */
    };
} wfx_gpu_block;

struct wfx_gpu_buffer {
    size_t bytes; /* at the start of the block */
    wfx_gpu_block *block;
    bool is_borrowed; /* then the block only says where it is */
};

/* A GPU keeps its kernels in a list. Those of one program share its module, whose owner is last. */
struct wfx_gpu_kernel {
    wfx_gpu_kernel *next;
    const wfx_gpu_program *program;
    void *module;   /* CUmodule or cl_program */
    void *function; /* CUfunction or cl_kernel; NULL if it could not be had */
    bool owns_module;
    pthread_mutex_t arguments_lock; /* OpenCL keeps a launch's arguments in the cl_kernel */
    char name[];
};

/* What a GPU's handles share. No launch, copy or event takes either lock. */
typedef struct wfx_gpu_state {
    atomic_uint handles;
    _Atomic uint64_t timeout_ms;
    pthread_mutex_t kernels_lock;
    wfx_gpu_kernel *kernels;
    pthread_mutex_t pool_lock;
    wfx_gpu_block *idle;
    int live_stages;
    int stream_users; /* handles that work on a caller's stream */
    uint64_t batches; /* the times that those have begun from none */
} wfx_gpu_state;

/* What the common code needs of a back end. */
typedef struct wfx_driver_ops {
    /* For a block whose size and kind are set. It is destroyed even after a failure, and always
     * with the handle's own queues drained. */
    wfx_status (*create_block)(wfx_device *device, wfx_gpu_block *block, wfx_error *err);
    void (*destroy_block)(wfx_device *device, const wfx_gpu_block *block);

    /* Waits until it is done, so that the zeros cannot land on top of another queue's work. */
    wfx_status (*zero)(wfx_device *device, wfx_gpu_buffer *buffer, wfx_error *err);

    /* Sets the function, and the module if that is still NULL. */
    wfx_status (*load_kernel)(wfx_device *device, wfx_gpu_kernel *kernel, wfx_error *err);
    void (*unload_kernel)(wfx_device *device, const wfx_gpu_kernel *kernel);
} wfx_driver_ops;

/* Each back end's device begins with this. */
typedef struct wfx_handle {
    wfx_device device;
    const wfx_driver_ops *ops;
    wfx_gpu_state *shared;
    long block_wait_ns; /* that a live block has lately needed at least */
} wfx_handle;

/* Makes a new handle one more of another's GPU. */
void wfx_handle_join(wfx_handle *self, const wfx_handle *other);

/* finish() before releasing something, where an error cannot be reported. */
void wfx_handle_drain(wfx_handle *self);

/* For the GPU's last handle, once the pool is empty. */
void wfx_handle_free_shared(wfx_handle *self);

/* The member of wfx_gpu, for both back ends. */
wfx_status wfx_handle_find_kernel(wfx_gpu *gpu, const wfx_gpu_program *program, const char *name,
                                  wfx_gpu_kernel **out, wfx_error *err);

/* Refuses a described device that has a problem or has hung. Otherwise this is its first handle. */
wfx_status wfx_device_admit(wfx_handle *handle, wfx_backend backend, unsigned index,
                            wfx_error *err);

/* Whether some queued work is over, be it done or failed. */
typedef bool wfx_poll(void *context);

/* Polls between naps. False if the device is hung, or if the time-out makes it so. */
bool wfx_device_await(wfx_device *device, wfx_poll *is_over, void *context);

/* The same for a live block. It first sleeps for as long as the last ones needed, and so polls
 * about twice. */
bool wfx_handle_await_block(wfx_handle *self, wfx_poll *is_over, void *context);

/* WFX_ERR_DEVICE, for a device that is hung. */
wfx_status wfx_device_hung(const wfx_device *device, wfx_error *err);

/* Mistakes are refused here, so that they read the same on every driver. */
wfx_status wfx_check_index(const char *api, unsigned index, unsigned count, wfx_error *err);
wfx_status wfx_check_span(const wfx_gpu_buffer *buffer, size_t offset_bytes, size_t bytes,
                          wfx_error *err);
wfx_status wfx_check_launch(const wfx_gpu_launch *launch, wfx_error *err);

/* WFX_ERR_MEMORY, naming what could not be had. */
wfx_status wfx_device_full(const wfx_device *device, const wfx_gpu_block *block, wfx_error *err);

/* WFX_ERR_DEVICE, for a name that its program does not define. */
wfx_status wfx_no_such_kernel(const wfx_gpu_kernel *kernel, wfx_error *err);

wfx_status wfx_cuda_describe(unsigned index, wfx_device_info *out, wfx_error *err);
wfx_status wfx_cuda_open(unsigned index, wfx_device **out, wfx_error *err);
wfx_status wfx_opencl_describe(unsigned index, wfx_device_info *out, wfx_error *err);
wfx_status wfx_opencl_open(unsigned index, wfx_device **out, wfx_error *err);

#endif

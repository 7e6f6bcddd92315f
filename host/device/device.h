/* One small interface over CUDA and OpenCL: what effects see (wfx_gpu), and the pinned memory,
 * copies and events with which the engine overlaps transfers and kernels.
 *
 * Drivers are loaded on first use, so the program starts on a machine without them.
 * Errors: WFX_ERR_DEVICE, WFX_ERR_MEMORY.
 *
 * A wfx_device is a handle on a GPU, with queues of its own, for one thread at a time. The handles
 * that open_beside() makes of it share all else, and may be used at once. A buffer, pinned block or
 * kernel is valid on them all, and may be released through any, once the others' work on it is
 * over. While one of them has a graph, every wait is for the handle's own queues alone.
 *
 * Every wait has a time-out. A device that outlasts it is hung: later calls fail at once, and
 * releasing leaves its memory to the end of the process, since the driver would wait for ever. */
#ifndef WFX_DEVICE_DEVICE_H
#define WFX_DEVICE_DEVICE_H

#include <pthread.h>
#include <stdatomic.h>

#include <warpfx/gpu.h>

#include "host/base/backend.h"

enum { WFX_VENDOR_AMD = 0x1002, WFX_VENDOR_NVIDIA = 0x10de, WFX_VENDOR_INTEL = 0x8086 };

typedef struct wfx_device_info {
    char name[256];
    char driver[64];    /* its version */
    char release[64];   /* more exactly, where that is known, such as 580.65.06; or the same */
    int cuda_version;   /* `driver` as a number, such as 12020; 0 on OpenCL */
    bool is_cpu;        /* an OpenCL device such as PoCL's */
    bool is_gpu;        /* a real one, not an accelerator or emulator, and fit for the kernels */
    bool is_integrated; /* its kernels read pinned memory as fast as their own, through borrow() */
    bool has_fma;       /* a multiply-add that rounds once */
    uint32_t vendor_id; /* as on the PCI bus */
    uint32_t compute_units;
    uint64_t memory_bytes;
    uint64_t free_bytes; /* when it was opened; all of the memory where the driver does not say */
    uint64_t max_buffer_bytes;
    char problem[768]; /* why it cannot run the kernels, and what would help; empty if it can */
} wfx_device_info;

/* Each queue runs in order. Between queues there is no order but what events impose. */
typedef enum wfx_queue {
    WFX_QUEUE_UPLOAD,
    WFX_QUEUE_COMPUTE, /* takes wfx_gpu's launches */
    WFX_QUEUE_DOWNLOAD,
    WFX_QUEUE_COUNT,
} wfx_queue;

typedef struct wfx_gpu_event wfx_gpu_event;

/* A live stage's launches, which mostly recur block after block. CUDA submits them as one graph. */
typedef struct wfx_gpu_graph wfx_gpu_graph;

/* Page-locked host memory, which the device copies without the CPU's help. */
typedef struct wfx_pinned {
    void *memory;
    void *handle; /* the pool's own */
} wfx_pinned;

/* More than a 20 ms glide has, even of 64 frames at 768 kHz. */
enum { WFX_GRAPH_REBUILD_BLOCKS = 256 };

typedef struct wfx_device wfx_device;
struct wfx_device {
    wfx_gpu gpu; /* first, so that its functions can find the device */
    wfx_device_info info;
    _Atomic uint64_t *timeout_ms; /* shared by the handles; whoever queues long work adds to it */
    atomic_bool *hung;            /* shared by all who have this GPU open */

    /* Set it for the blocks of a glide or a cross-fade, and no graph is rebuilt for them. */
    bool transient;

    /* While it is set, only one thread uses the handle, and that thread is ours and serves no other
     * GPU. CUDA's context then stays current there, which saves three calls around each. */
    bool has_own_thread;

    /* Another handle on this GPU; close them in any order. It makes no call to the driver. On
     * failure *out is NULL. [any thread, while `device` is in use] */
    wfx_status (*open_beside)(wfx_device *device, wfx_device **out, wfx_error *err);

    /* Sleeps until this handle's queues are empty. */
    wfx_status (*finish)(wfx_device *device, wfx_error *err);

    /* The contents start undefined. unpin() waits for queued work, and accepts an empty one. */
    wfx_status (*pin)(wfx_device *device, size_t bytes, wfx_pinned *out, wfx_error *err);
    void (*unpin)(wfx_device *device, wfx_pinned pinned);

    /* Queue a copy between the start of a buffer and any place in pinned memory, and return. */
    wfx_status (*upload)(wfx_device *device, wfx_queue queue, wfx_gpu_buffer *to, const void *from,
                         size_t bytes, wfx_error *err);
    wfx_status (*download)(wfx_device *device, wfx_queue queue, void *to, wfx_gpu_buffer *from,
                           size_t bytes, wfx_error *err);

    /* An event that was never recorded counts as passed. destroy_event() accepts NULL. */
    wfx_status (*create_event)(wfx_device *device, wfx_gpu_event **out, wfx_error *err);
    void (*destroy_event)(wfx_device *device, wfx_gpu_event *event);

    /* Moves the event to the present end of a queue, and makes sure that the queue is running. */
    wfx_status (*record)(wfx_device *device, wfx_queue queue, wfx_gpu_event *event, wfx_error *err);

    /* Holds back a queue's later work until the event, as last recorded, has passed. */
    wfx_status (*follow)(wfx_device *device, wfx_queue queue, wfx_gpu_event *event, wfx_error *err);

    /* Sleeps until the event has passed. */
    wfx_status (*wait)(wfx_device *device, wfx_gpu_event *event, wfx_error *err);

    /* For a live block, which has the compute queue to itself and so needs no event. send_block()
     * follows its last copy or launch. wait_for_block() sleeps until it is done, and expects that
     * to take as long as the last time. */
    wfx_status (*send_block)(wfx_device *device, wfx_error *err);
    wfx_status (*wait_for_block)(wfx_device *device, wfx_error *err);

    /* While a graph exists the GPU counts as playing, and released memory is kept for reuse.
     * destroy_graph() waits for queued work, and accepts NULL. */
    wfx_status (*create_graph)(wfx_device *device, wfx_gpu_graph **out, wfx_error *err);
    void (*destroy_graph)(wfx_device *device, wfx_gpu_graph *graph);

    /* Launches and clears between these two calls, where nothing else may be queued, are on the
     * compute queue by the end. The first block builds the graph. One with other kernels, or with
     * a clear, is launched kernel by kernel and allocates nothing, until it has recurred for
     * WFX_GRAPH_REBUILD_BLOCKS in a row. The block before must have been waited for, or be short.
     * end_graph() is called even after a launch has failed. */
    void (*begin_graph)(wfx_device *device, wfx_gpu_graph *graph);
    wfx_status (*end_graph)(wfx_device *device, wfx_gpu_graph *graph, wfx_error *err);

    void (*close)(wfx_device *device);

    /* The rest is for working amid another library's CUDA calls, and is NULL on OpenCL. */

    /* All of this handle's queues become the caller's CUstream, or the legacy stream for NULL. The
     * GPU then keeps released memory for the next such handle, since freeing stalls every stream.
     */
    void (*use_stream)(wfx_device *device, void *stream);

    /* The caller's device memory, or pinned memory, for launches alone. Release it as any other
     * buffer. */
    wfx_status (*borrow)(wfx_device *device, const void *address, wfx_gpu_buffer **out,
                         wfx_error *err);

    /* For an event behind the caller's own work, before this handle has queued any. It gives up at
     * a time of wfx_seconds(), and does not then count the GPU as hung. */
    wfx_status (*wait_until)(wfx_device *device, wfx_gpu_event *event, double deadline,
                             bool *has_passed, wfx_error *err);
};

/* Describes device `index` (from 0) of a GPU back end without opening it. If there is no such
 * device, err says why: not built in, no driver, none found, or how many there are. OpenCL devices
 * are numbered across platforms: GPUs first, and in each kind those that can run the kernels. */
wfx_status wfx_device_describe(wfx_backend backend, unsigned index, wfx_device_info *out,
                               wfx_error *err);

/* The same, for whoever picks a device for the user: false unless it is there and a real GPU. */
static inline bool wfx_device_find_gpu(wfx_backend backend, unsigned index, wfx_device_info *out)
{
    wfx_error absence;
    return wfx_device_describe(backend, index, out, &absence) == WFX_OK && out->is_gpu;
}

/* Fails, with the way out, if the program was built with no code for that device. Accepts NULL. */
wfx_status wfx_device_check_program(const wfx_device_info *info, const wfx_gpu_program *program,
                                    wfx_error *err);

/* The version of the compiler, such as 12020, whose build of the program the device is given. 0 if
 * it is given the source. */
int wfx_device_compiler_version(const wfx_device_info *info, const wfx_gpu_program *program);

/* Opens a device; release it with wfx_device_close(). On failure *out is NULL. */
wfx_status wfx_device_open(wfx_backend backend, unsigned index, wfx_device **out, wfx_error *err);

/* Waits for its queues. Buffers, pinned memory, events and graphs must be released before the GPU's
 * last handle is closed. Accepts NULL. */
void wfx_device_close(wfx_device *device);

#endif

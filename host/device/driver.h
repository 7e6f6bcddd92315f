/* What the CUDA and OpenCL back ends have in common. Private to host/device. */
#ifndef WFX_DEVICE_DRIVER_H
#define WFX_DEVICE_DRIVER_H

#include "host/device/device.h"

struct wfx_gpu_buffer {
    size_t bytes;
    union {
        unsigned long long address; /* CUdeviceptr */
        void *object;               /* cl_mem */
    };
};

/* A device keeps its kernels in a list. Those of one program share its module. */
struct wfx_gpu_kernel {
    wfx_gpu_kernel *next;
    const wfx_gpu_program *program;
    void *module;   /* CUmodule or cl_program */
    void *function; /* CUfunction or cl_kernel; NULL if it could not be had */
    bool owns_module;
    char name[];
};

/* Finds the list's entry for a kernel, or adds one whose function is still NULL, as is its module
 * if no other entry has loaded the program. The owner of a module is last of those that share it.
 * Returns NULL if out of memory. */
wfx_gpu_kernel *wfx_kernel_entry(wfx_gpu_kernel **list, const wfx_gpu_program *program,
                                 const char *name);

/* A function to look up, and the offset of its pointer in a table. */
typedef struct wfx_symbol {
    const char *name;
    size_t offset;
} wfx_symbol;

/* Fills a table from a library, up to the symbol with no name. The library stays loaded for good,
 * since drivers leave threads and exit handlers behind. */
wfx_status wfx_driver_load(const char *library, const wfx_symbol *symbols, void *table,
                           wfx_error *err);

/* Refuses a described device that has a problem or has hung, and otherwise sets its time-out. */
wfx_status wfx_device_admit(wfx_device *device, wfx_backend backend, unsigned index,
                            wfx_error *err);

/* Whether some queued work is over, be it done or failed. */
typedef bool wfx_poll(void *context);

/* Polls between naps. False if the device is hung, or if the time-out makes it so. */
bool wfx_device_await(wfx_device *device, wfx_poll *is_over, void *context);

/* WFX_ERR_DEVICE, for a device that is hung. */
wfx_status wfx_device_hung(const wfx_device *device, wfx_error *err);

/* Mistakes are refused here, so that they read the same on every driver. */
wfx_status wfx_check_index(const char *api, unsigned index, unsigned count, wfx_error *err);
wfx_status wfx_check_span(const wfx_gpu_buffer *buffer, size_t offset_bytes, size_t bytes,
                          wfx_error *err);
wfx_status wfx_check_launch(const wfx_gpu_launch *launch, wfx_error *err);

/* WFX_ERR_MEMORY, naming what could not be had. */
wfx_status wfx_device_full(const wfx_device *device, size_t bytes, const char *kind,
                           wfx_error *err);

/* WFX_ERR_DEVICE, for a name that its program does not define. */
wfx_status wfx_no_such_kernel(const wfx_gpu_kernel *kernel, wfx_error *err);

wfx_status wfx_cuda_describe(unsigned index, wfx_device_info *out, wfx_error *err);
wfx_status wfx_cuda_open(unsigned index, wfx_device **out, wfx_error *err);
wfx_status wfx_opencl_describe(unsigned index, wfx_device_info *out, wfx_error *err);
wfx_status wfx_opencl_open(unsigned index, wfx_device **out, wfx_error *err);

#endif

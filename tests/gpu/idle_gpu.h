/* A GPU of 78 GiB that runs nothing and only notes what it is asked, so that the largest jobs can
 * go through the real engine. The linker puts it in place of every device. */
#ifndef WFX_TESTS_GPU_IDLE_GPU_H
#define WFX_TESTS_GPU_IDLE_GPU_H

#include "host/device/device.h"

enum { IDLE_MAX_LAUNCHES = 1024 };

/* A buffer is its own address. It holds the tables that were written to it, and otherwise zeros. */
typedef struct idle_launch {
    const char *kernel;
    uint32_t groups[2], threads;
    uintptr_t args[WFX_GPU_MAX_ARGS];
} idle_launch;

typedef struct idle_log {
    idle_launch launches[IDLE_MAX_LAUNCHES];
    size_t launch_count;
    size_t copies, copied_bytes; /* up and down */
    size_t largest_buffer_bytes;
} idle_log;

/* Read and zero it while no worker is busy. */
extern idle_log idle_gpu_log;

/* What the next GPU to be opened reports. */
extern wfx_device_info idle_gpu_info;

/* What is allocated now. */
size_t idle_gpu_bytes(void);

#endif

/* What the kernels' tests share: a device whose use is counted, and audio with guards around it. */
#ifndef WFX_TESTS_GPU_RIG_H
#define WFX_TESTS_GPU_RIG_H

#include "tests/support/signals.h"

#include "host/device/device.h"

/* A test program's main(), for the arguments `opencl|cuda [small]`. Each test's state is that back
 * end's first device. `small` runs only the tests whose names begin so, which suit an emulator. */
int rig_run(int argc, char **argv, const struct CMUnitTest *tests, size_t count);

enum { RIG_MAX_BUFFERS = 32 };

/* A wfx_gpu that passes every call on to a device. */
typedef struct rig_meter {
    wfx_gpu gpu; /* first, so that its functions can find the rest */
    wfx_gpu *device;
    size_t launches;
    size_t bytes, peak_bytes;
    size_t allocations;
    size_t failing_allocation; /* counted from 1; 0 if none is to fail */
    struct {
        wfx_gpu_buffer *buffer;
        size_t bytes;
    } held[RIG_MAX_BUFFERS];
} rig_meter;

rig_meter rig_meter_on(wfx_device *device);

/* What `from` still holds is now to be released through `to`. */
void rig_meter_take_over(rig_meter *to, const rig_meter *from);

/* A device bus at an odd offset and stride, with NaN around its channels so that reading there
 * spoils the result. They hold `frames` of each channel of `samples`, or NaN too if that is NULL.
 */
wfx_bus rig_bus_create(wfx_device *device, uint32_t channels, size_t frames, const double *samples);

/* Reads such a bus, and fails if anything around its channels was written. free() the result. */
double *rig_bus_read(wfx_device *device, wfx_bus bus);

#endif

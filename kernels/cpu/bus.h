/* Passes over all the channels of a float32 bus. A live block may be thousands of short channels,
 * where a call for each would cost as much as the work. Any length or alignment; two buses do not
 * overlap, and the first says how many channels there are. */
#ifndef WFX_KERNELS_BUS_H
#define WFX_KERNELS_BUS_H

#include <warpfx/bus.h>

typedef struct wfx_bus_kernels {
    void (*copy)(wfx_bus out, wfx_bus in, size_t frames);
    void (*add)(wfx_bus out, wfx_bus in, size_t frames);

    /* The largest magnitude, or NaN if there is one. */
    float (*peak)(wfx_bus in, size_t frames);
} wfx_bus_kernels;

extern const wfx_bus_kernels wfx_bus_baseline, wfx_bus_avx2, wfx_bus_avx512;

#endif

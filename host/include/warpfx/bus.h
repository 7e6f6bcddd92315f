/* A borrowed view of planar audio, in host or device memory. */
#ifndef WARPFX_BUS_H
#define WARPFX_BUS_H

#include <stddef.h>
#include <stdint.h>

typedef struct wfx_gpu_buffer wfx_gpu_buffer;

/* Where samples live. Each has its own path through an effect. */
typedef enum wfx_domain {
    WFX_DOMAIN_F64, /* the reference */
    WFX_DOMAIN_F32, /* the CPU */
    WFX_DOMAIN_GPU, /* float32 on a device */
    WFX_DOMAIN_COUNT,
} wfx_domain;

/* Frame f of channel c is sample `offset + c * stride + f`. No alignment is promised. */
typedef struct wfx_bus {
    wfx_domain domain;
    uint32_t channels;
    size_t offset;
    size_t stride;
    __extension__ union { /* for C99 */
        double *f64;
        float *f32;
        wfx_gpu_buffer *gpu;
    };
} wfx_bus;

static inline double *wfx_bus_f64(wfx_bus bus, size_t channel)
{
    return bus.f64 + bus.offset + channel * bus.stride;
}

static inline float *wfx_bus_f32(wfx_bus bus, size_t channel)
{
    return bus.f32 + bus.offset + channel * bus.stride;
}

/* The same bus, starting `frames` later. */
static inline wfx_bus wfx_bus_skip(wfx_bus bus, size_t frames)
{
    bus.offset += frames;
    return bus;
}

static inline size_t wfx_sample_bytes(wfx_domain domain)
{
    return domain == WFX_DOMAIN_F64 ? sizeof(double) : sizeof(float);
}

#endif

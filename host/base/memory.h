/* Memory for samples. */
#ifndef WFX_BASE_MEMORY_H
#define WFX_BASE_MEMORY_H

#include <warpfx/bus.h>

/* Zeroed and aligned to 64 bytes, in huge pages if it is large; NULL if there is none.
 * Pages are not touched, so they cost nothing until used. */
void *wfx_memory_allocate(size_t bytes);

/* Accepts NULL. */
void wfx_memory_release(void *memory);

/* Keeps freed buffers in the heap, except huge ones, so that reusing them causes no page faults.
 * For a program that frees and allocates the same sizes thousands of times. */
void wfx_memory_recycle(void);

/* The most that this process can hope to use: RAM, or a lower limit set on it or its cgroup. */
uint64_t wfx_memory_limit(void);

/* A silent bus in host memory, whose `f32` is NULL if there is none. Release that pointer. */
wfx_bus wfx_memory_bus(wfx_domain domain, uint32_t channels, size_t frames);

/* One sample of a bus in host memory, float32 or float64. */
static inline double wfx_bus_sample(wfx_bus bus, size_t channel, size_t frame)
{
    return bus.domain == WFX_DOMAIN_F64 ? wfx_bus_f64(bus, channel)[frame]
                                        : wfx_bus_f32(bus, channel)[frame];
}

/* A range of the bus's channels. */
static inline wfx_bus wfx_bus_slice(wfx_bus bus, size_t first, uint32_t channels)
{
    bus.offset += first * bus.stride;
    bus.channels = channels;
    return bus;
}

static inline size_t wfx_bus_bytes(wfx_bus bus)
{
    return bus.channels * bus.stride * wfx_sample_bytes(bus.domain);
}

/* Zeroes a bus in host memory. [audio-thread] */
void wfx_bus_clear(wfx_bus bus, size_t frames);

#endif

/* The cost table: how long work takes. The CPU's rates are measured. The GPU's are cautious guesses
 * from data sheets, so a GPU is chosen only where it should win clearly. */
#ifndef WFX_ENGINE_COSTS_H
#define WFX_ENGINE_COSTS_H

#include <warpfx/effect.h>

#include "host/device/device.h"
#include "kernels/cpu/simd.h"

#define WFX_GPU_START_SECONDS 0.6

/* Per frame, on one core. */
static inline double wfx_cpu_seconds(const wfx_stage *stage)
{
    const double flops_per_second = wfx_simd_level() == WFX_SIMD_BASELINE ? 20e9 : 50e9;
    const double bytes_per_second = 25e9;
    return stage->flops_per_frame / flops_per_second +
           stage->streamed_bytes_per_frame / bytes_per_second;
}

static inline double wfx_gpu_seconds(double flops, const wfx_device_info *gpu)
{
    const double flops_per_unit_cycle = 24;
    return flops / (flops_per_unit_cycle * gpu->compute_units * gpu->clock_mhz * 1e6);
}

/* With the copies to and from pinned memory. */
static inline double wfx_transfer_seconds(double bytes)
{
    return bytes / 6e9;
}

#endif

/* The cost table: how long work takes. The CPU's rates were measured once and for all; a GPU's are
 * measured where it is, and passed in. */
#ifndef WFX_RUN_COSTS_H
#define WFX_RUN_COSTS_H

#include <warpfx/plugin.h>

#include "host/device/rates.h"
#include "host/run/node.h"
#include "kernels/cpu/simd.h"

/* Per frame, on one core. */
static inline double wfx_cpu_seconds(const wfx_stage *stage)
{
    const double flops_per_second = wfx_simd_level() == WFX_SIMD_BASELINE ? 20e9 : 50e9;
    const double bytes_per_second = 25e9;
    return stage->flops_per_frame / flops_per_second +
           stage->streamed_bytes_per_frame / bytes_per_second;
}

/* Per frame, on one core, offline. A copy to or from pinned memory is a read and a write. */
static inline double wfx_staging_seconds(wfx_cost cost)
{
    return wfx_cpu_seconds(&(wfx_stage){.streamed_bytes_per_frame = 2 * cost.transfer_bytes});
}

/* Per frame. The rates are peaks, and the shares of them that an effect reaches are assumed. */
static inline double wfx_kernel_seconds(wfx_cost cost, const wfx_rates *rates)
{
    const double arithmetic_share = 0.25, memory_share = 0.7, launches_per_call = 3;
    return cost.gpu_flops / (arithmetic_share * rates->of[WFX_FLOPS_PER_SECOND]) +
           cost.gpu_bytes / (memory_share * rates->of[WFX_MEMORY_BYTES_PER_SECOND]) +
           cost.gpu_calls * launches_per_call * rates->of[WFX_LAUNCH_SECONDS];
}

/* Per frame. */
static inline double wfx_transfer_seconds(wfx_cost cost, const wfx_rates *rates)
{
    return cost.transfer_bytes / rates->of[WFX_TRANSFER_BYTES_PER_SECOND] +
           cost.gpu_trips * rates->of[WFX_TRIP_SECONDS];
}

#endif

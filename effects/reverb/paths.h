/* The reverb's three paths, whose `effect` is a wfx_reverb. */
#ifndef WFX_EFFECTS_REVERB_PATHS_H
#define WFX_EFFECTS_REVERB_PATHS_H

#include "effects/reverb/tuning.h"

extern const wfx_descriptor wfx_effect_reverb;
extern const wfx_path wfx_reverb_reference, wfx_reverb_cpu, wfx_reverb_gpu;
wfx_largest_buffer wfx_reverb_largest_buffer;
extern const wfx_self_test wfx_reverb_self_test;

static inline double wfx_reverb_flops_per_frame(const wfx_reverb *reverb)
{
    return reverb->pairs * (1200.0 + 65.0 * reverb->lines);
}

/* A network's design, for the float32 kernels. */
void wfx_network_tabulate(const wfx_reverb *reverb, size_t pair, network_table *out);

/* Makes a table fade to a new absorption. It does not update `leaps`, which only the GPU reads. */
void wfx_network_retune(network_table *table, uint32_t lines, const wfx_absorption_range *range);

#endif

#include "host/run/meters.h"

#include <math.h>

#include "kernels/cpu/mix.h"
#include "kernels/cpu/simd.h"

/* A visit to a GPU brings back only the output of its last effect. */
static bool is_metered(const wfx_step *step)
{
    return (step->role == WFX_ROLE_MIX || step->role == WFX_ROLE_VISIT) &&
           !wfx_step_is_retired(step) && wfx_domain_of(step->node->site.backend) == WFX_DOMAIN_F32;
}

void wfx_meter_step(const wfx_step *step, uint32_t frames)
{
    for (size_t channel = 0; is_metered(step) && channel < step->out.channels; channel++)
        wfx_meter_hold(&step->node->peak,
                       WFX_SIMD_PICK(wfx_mix)->peak(wfx_bus_f32(step->out, channel), frames));
}

/* The effect's own node may lie below a guard, a resampler or a stage. */
static float take_reduction_db(wfx_node *node)
{
    float most = node->reduces ? atomic_exchange(&node->reduction_db, 0) : NAN;
    for (wfx_node *child = node->child; child; child = child->next)
        most = fmaxf(most, take_reduction_db(child));
    return most;
}

void wfx_meters_take(const wfx_schedule *schedule, wfx_effect_meter *meters, size_t count)
{
    for (size_t i = 0; i < count; i++)
        meters[i] = (wfx_effect_meter){NAN, NAN};
    for (const wfx_step *step = schedule->steps; step < schedule->steps + schedule->count; step++) {
        if (!step->instance || step->instance->index >= count)
            continue;
        wfx_effect_meter *meter = &meters[step->instance->index];
        if (is_metered(step))
            meter->peak = atomic_exchange(&step->node->peak, 0);
        if (step->role == WFX_ROLE_EFFECT)
            meter->reduction_db = take_reduction_db(step->node);
    }
}

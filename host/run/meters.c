#include "host/run/meters.h"

#include <math.h>

#include "kernels/cpu/bus.h"
#include "kernels/cpu/simd.h"

void wfx_meter_output(wfx_node *node, wfx_bus out, uint32_t frames)
{
    wfx_meter_hold(&node->peak, WFX_SIMD_PICK(wfx_bus)->peak(out, frames));
}

float wfx_meter_take_reduction_db(wfx_node *node)
{
    float most = node->reduces ? atomic_exchange(&node->reduction_db, 0) : NAN;
    for (wfx_node *child = node->child; child; child = child->next)
        most = fmaxf(most, wfx_meter_take_reduction_db(child));
    return most;
}

/* Little kernels that use every part of the dialect. */
#include "dialect.h"

/* out = in * gain + offset, where the offset also counts the group along the second axis. */
KERNEL void affine(GLOBAL float *RESTRICT out, GLOBAL const float *RESTRICT in, u32 row_length,
                   float gain, u32 offset)
{
    const u32 column = GROUP_X * GROUP_SIZE + THREAD_ID;
    const u32 at = GROUP_Y * row_length + column;
    if (column < row_length)
        out[at] = fma(in[at], gain, (float)(offset + GROUP_Y));
}

/* Pairs each group's values with the same in reverse; `own` must survive the barrier. */
KERNEL void mirror(GLOBAL float2 *out, GLOBAL const float *in)
{
    SHARED float values[GROUP_THREADS];
    const u32 at = GROUP_X * GROUP_SIZE + THREAD_ID;
    const float own = in[at];
    values[THREAD_ID] = own;
    BARRIER();
    out[at] = F2(own, values[GROUP_SIZE - 1 - THREAD_ID]);
}

DEVFN float warp_sum(float value, SHARED_PTR float *scratch)
{
    UNROLL
    for (u32 mask = 1; mask < WARP_THREADS; mask *= 2)
        value += shuffle_xor(value, mask, scratch);
    return value;
}

KERNEL void exchange(GLOBAL float4 *out, GLOBAL const float *in)
{
    SHARED float scratch[GROUP_THREADS];
    const u32 at = GROUP_X * GROUP_SIZE + THREAD_ID;
    const float own = in[at];
    const float neighbour = shuffle_xor(own, 1, scratch);
    const float sum = warp_sum(own, scratch);
    out[at] = F4(own, neighbour, sum, (float)min(THREAD_ID, 7u));
}

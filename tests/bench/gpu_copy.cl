/* The yardstick for a kernel that only memory limits. */
#include "kernels/gpu/dialect.h"

KERNEL_OF(GROUP_THREADS) void copy(GLOBAL float4 *RESTRICT to, GLOBAL const float4 *RESTRICT from)
{
    const u32 index = GROUP_X * GROUP_THREADS + THREAD_ID;
    to[index] = from[index];
}

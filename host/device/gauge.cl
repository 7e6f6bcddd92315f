/* Work whose only use is to be timed. Each thread leaves one float, so that none is left out. */
#include "kernels/gpu/dialect.h"

/* Sums `rounds` vectors for each thread, a group reading neighbours together. */
KERNEL_OF(GROUP_THREADS)
void read_memory(GLOBAL float *RESTRICT sums, GLOBAL const float4 *RESTRICT data, u32 rounds)
{
    GLOBAL const float4 *mine = data + (size_t)GROUP_X * rounds * GROUP_THREADS + THREAD_ID;
    float sum = 0;
    for (u32 i = 0; i < rounds; i++) {
        const float4 next = mine[(size_t)i * GROUP_THREADS];
        sum += (next.x + next.y) + (next.z + next.w);
    }
    sums[GROUP_X * GROUP_THREADS + THREAD_ID] = sum;
}

/* 16 flops a round, in eight chains so that none waits for the last one's result. */
KERNEL_OF(GROUP_THREADS) void multiply_add(GLOBAL float *RESTRICT sums, float gain, u32 rounds)
{
    float chains[8];
    UNROLL
    for (u32 c = 0; c < 8; c++)
        chains[c] = (float)(THREAD_ID + c);
    for (u32 i = 0; i < rounds; i++) {
        UNROLL
        for (u32 c = 0; c < 8; c++)
            chains[c] = fma(chains[c], gain, 1.0f);
    }
    float sum = 0;
    UNROLL
    for (u32 c = 0; c < 8; c++)
        sum += chains[c];
    sums[GROUP_X * GROUP_THREADS + THREAD_ID] = sum;
}

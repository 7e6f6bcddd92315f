/* Kernels for the tests of the stand-in itself. Most are deliberately broken. */

KERNEL void scale_and_add(GLOBAL float *data, float gain, u32 offset)
{
    data[THREAD_ID] = data[THREAD_ID] * gain + (float)offset;
}

KERNEL void no_barrier(GLOBAL float *data)
{
    SHARED float values[GROUP_THREADS];
    values[THREAD_ID] = data[THREAD_ID];
    data[THREAD_ID] = values[GROUP_SIZE - 1 - THREAD_ID];
}

KERNEL void skipped_barrier(GLOBAL float *data)
{
    if (THREAD_ID < WARP_THREADS)
        BARRIER();
    data[THREAD_ID] = 0.0f;
}

KERNEL void two_barriers(GLOBAL float *data)
{
    if (THREAD_ID < WARP_THREADS) {
        BARRIER();
        data[THREAD_ID] = 0.0f;
    } else {
        BARRIER();
    }
}

KERNEL void partial_shuffle(GLOBAL float *data)
{
    if (THREAD_ID % 2)
        data[THREAD_ID] = shuffle_xor(data[THREAD_ID], 2, 0);
}

KERNEL void greedy(GLOBAL float *data)
{
    SHARED float values[32768 / 4 + 1];
    values[(u32)data[THREAD_ID]] = 1.0f;
    BARRIER();
    data[THREAD_ID] = values[THREAD_ID];
}

/* The rest access the pair of floats that is `offset` bytes into an array of PAIRS pairs. */
enum { PAIRS = 32 };

#define PAIR_AT(array, offset) (*(float2 *)((char *)(array) + (offset)))

KERNEL void read_global(GLOBAL float2 *data, int offset)
{
    data[0] = PAIR_AT(data, offset);
}

KERNEL void write_global(GLOBAL float2 *data, int offset)
{
    PAIR_AT(data, offset) = data[0];
}

/* There are two arrays, and leaving one for the other is as wrong as leaving both. */
KERNEL void read_shared(GLOBAL float2 *data, int offset)
{
    SHARED float2 first[PAIRS], second[PAIRS];
    first[THREAD_ID % PAIRS] = second[THREAD_ID % PAIRS] = data[1];
    BARRIER();
    data[0] = PAIR_AT(first, offset);
    data[1] = second[0];
}

KERNEL void write_shared(GLOBAL float2 *data, int offset)
{
    SHARED float2 first[PAIRS], second[PAIRS];
    first[THREAD_ID % PAIRS] = data[1];
    PAIR_AT(second, offset) = data[0];
    BARRIER();
    data[0] = first[0];
    data[1] = second[0];
}

KERNEL void read_local(GLOBAL float2 *data, int offset)
{
    float2 own[PAIRS];
    for (u32 i = 0; i < PAIRS; i++)
        own[i] = data[i];
    data[0] = PAIR_AT(own, offset);
}

KERNEL void read_constant(GLOBAL float2 *data, int offset)
{
    static const float2 table[PAIRS] = {{1.0f, 2.0f}, {3.0f, 4.0f}};
    data[0] = PAIR_AT(table, offset);
}

/* Kernels for the tests of the stand-in itself. All but the first two are deliberately broken. */

KERNEL void scale_and_add(GLOBAL float *data, float gain, u32 offset)
{
    data[THREAD_ID] = data[THREAD_ID] * gain + (float)offset;
}

KERNEL void clear(GLOBAL float *data)
{
    data[THREAD_ID] = 0.0f;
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

KERNEL void underrun(GLOBAL float *data)
{
    data[(int)THREAD_ID - 1] = 0.0f;
}

/* Deliberately broken kernels, to show that the checks around the real ones can fail. */

KERNEL void race(GLOBAL float *out)
{
    SHARED float values[GROUP_THREADS];
    values[THREAD_ID] = (float)THREAD_ID;
    out[THREAD_ID] = values[GROUP_SIZE - 1 - THREAD_ID];
}

KERNEL void overrun(GLOBAL float *out)
{
    out[THREAD_ID + 1] = 1.0f;
}

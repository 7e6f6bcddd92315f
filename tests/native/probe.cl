/* out[n] = in[n] + gain * in[n - 1], a group to a channel, by way of shared memory. */
KERNEL void echo(GLOBAL float *out, u32 out_offset, u32 out_stride, GLOBAL const float *in,
                 u32 in_offset, u32 in_stride, GLOBAL float *last, // one to a channel, (not two)
                 u32 frames, float gain)
{
    SHARED float tile[GROUP_THREADS + 1];
    in += GROUP_Y * in_stride + in_offset;
    out += GROUP_Y * out_stride + out_offset;
    for (u32 first = 0; first < frames; first += GROUP_THREADS) {
        const u32 count = min(frames - first, (u32)GROUP_THREADS);
        for (u32 i = THREAD_ID; i <= count; i += GROUP_SIZE)
            tile[i] = first + i ? in[first + i - 1] : last[GROUP_Y];
        BARRIER();
        for (u32 i = THREAD_ID; i < count; i += GROUP_SIZE)
            out[first + i] = fma(gain, tile[i], tile[i + 1]);
        BARRIER();
    }
    if (THREAD_ID == 0)
        last[GROUP_Y] = in[frames - 1];
}

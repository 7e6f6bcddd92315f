/* ring[n] = gain(n) * in[n] + key[n], where the key is the channel after the input. */
KERNEL void store(GLOBAL float *ring, u32 mask, u32 position, GLOBAL const float *in, u32 offset,
                  u32 stride, u32 frames, float end, float step, u32 left)
{
    const u32 frame = GROUP_X * GROUP_THREADS + THREAD_ID;
    const float gain = end - step * (float)(frame < left ? left - 1 - frame : 0);
    if (frame < frames)
        ring[(position + frame) & mask] = gain * in[offset + frame] + in[offset + stride + frame];
}

KERNEL void taps(GLOBAL float *out, u32 offset, GLOBAL const float *ring, u32 mask, u32 frames,
                 u32 first, float first_gain, u32 second, float second_gain)
{
    const u32 frame = GROUP_X * GROUP_THREADS + THREAD_ID;
    if (frame < frames)
        out[offset + frame] =
            first_gain * ring[(first + frame) & mask] + second_gain * ring[(second + frame) & mask];
}

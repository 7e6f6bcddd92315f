/* One frame of one channel per thread. Neighbouring threads read neighbouring samples, and none
 * reads what another writes: this call's input comes from `in`, and older input from the ring. */
KERNEL void ensemble(GLOBAL float *out, u32 out_offset, u32 out_stride, GLOBAL const float *in,
                     u32 in_offset, u32 in_stride, GLOBAL float *RESTRICT ring, u32 ring_frames,
                     u32 now, u32 frames, u32 voices, u32 step, u32 nearest, u32 last_depth,
                     u32 end_depth, u32 glide_frames)
{
    const u32 frame = GROUP_X * GROUP_THREADS + THREAD_ID, mask = ring_frames - 1;
    if (frame >= frames)
        return;
    in += (size_t)GROUP_Y * in_stride + in_offset;
    ring += (size_t)GROUP_Y * ring_frames;
    ring[(now + frame) & mask] = in[frame];

    /* A straight line from the depth at the frame before this call, in 2^-18 of a frame. */
    unsigned long depth = end_depth;
    if (frame < glide_frames)
        depth = (depth * (frame + 1) + (unsigned long)last_depth * (glide_frames - 1 - frame)) /
                glide_frames;

    float sum = 0;
    for (u32 voice = 0; voice < voices; voice++) {
        /* Integers keep the phase and the delay exact, however the stream is cut into calls. */
        const u32 phase = (now + frame) * (step + voice * (step / voices)) +
                          (GROUP_Y * voices + voice) * 0x9E3779B9u;
        const unsigned long swing = (2 * min(phase, ~phase) * depth) >> 18;
        const u32 back = nearest + voice * nearest / voices + (u32)(swing >> 32);
        const float newer = back <= frame ? in[frame - back] : ring[(now + frame - back) & mask];
        const float older =
            back < frame ? in[frame - back - 1] : ring[(now + frame - back - 1) & mask];
        sum += newer + (older - newer) * ((float)(u32)swing * 0x1p-32f);
    }
    out[(size_t)GROUP_Y * out_stride + out_offset + frame] = sum / sqrt((float)voices);
}

/* The filter that turns binaural's head, as effects/binaural/turn.h describes it. One frame per
 * thread, on a grid of (ceil(frames / TURN_THREADS), channels). Each input has a circular line of
 * line_frames, a power of two. */
#include "kernels/gpu/dialect.h"
#include "kernels/gpu/turn_layout.h"

KERNEL_OF(TURN_THREADS)
void turn_store(GLOBAL float *RESTRICT lines, u32 line_frames, u32 now,
                GLOBAL const float *RESTRICT in, u32 in_offset, u32 in_stride, u32 frames)
{
    const u32 frame = GROUP_X * TURN_THREADS + THREAD_ID;
    if (frame < frames)
        lines[(size_t)GROUP_Y * line_frames + ((now + frame) & (line_frames - 1))] =
            in[(size_t)GROUP_Y * in_stride + in_offset + frame];
}

/* `taps` points to one tap of one ear at 0 degrees. The yaw is at most a whole turn. */
DEVFN float tap_at(GLOBAL const float *taps, u32 tap_count, u32 azimuth, u32 yaw, float yaw_share)
{
    const u32 degree = azimuth + 2 * TURN_DEGREES - yaw;
    const float here = taps[degree % TURN_DEGREES * TURN_EARS * tap_count];
    const float next = taps[(degree - 1) % TURN_DEGREES * TURN_EARS * tap_count];
    return fma(yaw_share, next - here, here);
}

/* A group works out a tile of taps together, and keeps them and the samples that they meet in
 * shared memory. `now` is where the first tap finds the first frame. */
KERNEL_OF(TURN_THREADS)
void turn_add(GLOBAL float *RESTRICT out, u32 out_offset, u32 out_stride, u32 frames,
              GLOBAL const float *RESTRICT lines, u32 line_frames, u32 now,
              GLOBAL const float *RESTRICT rings, u32 tap_count,
              GLOBAL const turn_source *RESTRICT sources, u32 inputs, u32 first_ear, u32 home_yaw,
              float home_share, u32 from_yaw, float from_share, u32 to_yaw, float to_share,
              u32 done_frames, float fade_step)
{
    SHARED float2 taps[TURN_THREADS]; /* at the start of the fade, and their change by its end */
    SHARED float samples[2 * TURN_THREADS];
    const u32 frame = GROUP_X * TURN_THREADS + THREAD_ID, ear = first_ear + GROUP_Y;
    float sum = 0, change = 0;

    for (u32 input = 0; input < inputs; input++) {
        const int ring = sources[input].ring;
        const u32 azimuth = (u32)sources[input].azimuth;
        GLOBAL const float *line = lines + (size_t)input * line_frames;
        for (u32 first = 0; ring != TURN_NO_RING && first < tap_count; first += TURN_THREADS) {
            if (first + THREAD_ID < tap_count) {
                GLOBAL const float *own =
                    rings + ((size_t)ring * TURN_DEGREES * TURN_EARS + ear) * tap_count + first +
                    THREAD_ID;
                const float home = tap_at(own, tap_count, azimuth, home_yaw, home_share);
                const float from = tap_at(own, tap_count, azimuth, from_yaw, from_share);
                const float to = tap_at(own, tap_count, azimuth, to_yaw, to_share);
                taps[THREAD_ID] = F2(from - home, to - from);
            }
            samples[THREAD_ID] = line[(now + frame - first - TURN_THREADS) & (line_frames - 1)];
            samples[TURN_THREADS + THREAD_ID] = line[(now + frame - first) & (line_frames - 1)];
            BARRIER();
            const u32 count = min(tap_count - first, (u32)TURN_THREADS);
            for (u32 k = 0; k < count; k++) {
                const float sample = samples[TURN_THREADS + THREAD_ID - k];
                sum = fma(taps[k].x, sample, sum);
                change = fma(taps[k].y, sample, change);
            }
            BARRIER();
        }
    }
    if (frame < frames)
        out[(size_t)GROUP_Y * out_stride + out_offset + frame] +=
            fma((float)(done_frames + frame + 1) * fade_step, change, sum);
}

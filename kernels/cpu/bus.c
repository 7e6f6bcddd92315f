#include "kernels/cpu/bus.h"

#include <stdbool.h>

#include "kernels/cpu/vector.h"

/* From this length, memcpy() is worth its call. */
enum { LONG_FRAMES = 512 };

WFX_INLINE void write_channels(wfx_bus out, wfx_bus in, size_t frames, bool adds)
{
    for (size_t channel = 0; channel < out.channels; channel++) {
        float *to = wfx_bus_f32(out, channel);
        const float *from = wfx_bus_f32(in, channel);
        size_t i = 0;
        for (; i + LANES <= frames; i += LANES) {
            vec samples = vec_load(from + i);
            if (adds)
                samples += vec_load(to + i);
            vec_store(to + i, samples);
        }
        for (; i < frames; i++)
            to[i] = adds ? to[i] + from[i] : from[i];
    }
}

static void copy(wfx_bus out, wfx_bus in, size_t frames)
{
    if (frames < LONG_FRAMES)
        write_channels(out, in, frames, false);
    else
        for (size_t channel = 0; channel < out.channels; channel++)
            memcpy(wfx_bus_f32(out, channel), wfx_bus_f32(in, channel), frames * sizeof(float));
}

static void add(wfx_bus out, wfx_bus in, size_t frames)
{
    write_channels(out, in, frames, true);
}

/* As integers, magnitudes keep their order, and a NaN is above them all. */
WFX_INLINE int32_t larger_magnitude(int32_t most, const float *sample)
{
    int32_t bits;
    memcpy(&bits, sample, sizeof bits);
    bits &= INT32_MAX;
    return bits > most ? bits : most;
}

/* It goes backwards. A large bus that has just been written has its end in the cache, and one that
 * is about to be read is left with its start there. */
static float peak(wfx_bus in, size_t frames)
{
    signed_vec lanes = {0};
    int32_t most = 0;
    for (size_t channel = in.channels; channel-- > 0;) {
        const float *from = wfx_bus_f32(in, channel);
        size_t end = frames;
        for (; end % LANES; end--)
            most = larger_magnitude(most, from + end - 1);
        for (; end > 0; end -= LANES) {
            const signed_vec bits = (signed_vec)vec_load(from + end - LANES) & INT32_MAX;
            for (size_t lane = 0; lane < LANES; lane++)
                lanes[lane] = bits[lane] > lanes[lane] ? bits[lane] : lanes[lane];
        }
    }
    for (size_t lane = 0; lane < LANES; lane++)
        most = lanes[lane] > most ? lanes[lane] : most;
    float magnitude;
    memcpy(&magnitude, &most, sizeof magnitude);
    return magnitude;
}

const wfx_bus_kernels WFX_AT_LEVEL(wfx_bus) = {copy, add, peak};

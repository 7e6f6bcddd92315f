#include "kernels/cpu/mix.h"

#include "kernels/cpu/vector.h"

static void scale(float *out, const float *in, float gain, size_t frames)
{
    size_t i = 0;
    for (; i + LANES <= frames; i += LANES)
        vec_store(out + i, vec_load(in + i) * gain);
    for (; i < frames; i++)
        out[i] = in[i] * gain;
}

static void mix(float *out, const float *a, float a_gain, const float *b, float b_gain,
                size_t frames)
{
    size_t i = 0;
    for (; i + LANES <= frames; i += LANES)
        vec_store(out + i, vec_load(a + i) * a_gain + vec_load(b + i) * b_gain);
    for (; i < frames; i++)
        out[i] = a[i] * a_gain + b[i] * b_gain;
}

static void add(float *out, const float *in, size_t frames)
{
    size_t i = 0;
    for (; i + LANES <= frames; i += LANES)
        vec_store(out + i, vec_load(out + i) + vec_load(in + i));
    for (; i < frames; i++)
        out[i] += in[i];
}

/* Magnitudes sort as their bit patterns do, and the compiler vectorises a maximum of integers. */
static float peak(const float *in, size_t frames)
{
    int32_t most = 0;
    for (size_t i = 0; i < frames; i++) {
        int32_t bits;
        memcpy(&bits, &in[i], sizeof bits);
        bits &= INT32_MAX;
        most = bits > most ? bits : most;
    }
    float magnitude;
    memcpy(&magnitude, &most, sizeof magnitude);
    return magnitude;
}

const wfx_mix_kernels WFX_AT_LEVEL(wfx_mix) = {scale, mix, add, peak};

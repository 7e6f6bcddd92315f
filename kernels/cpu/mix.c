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

const wfx_mix_kernels WFX_AT_LEVEL(wfx_mix) = {scale, mix};

#include "kernels/cpu/exp_log.h"

#include <math.h>

#include "kernels/cpu/vector.h"

enum { MANTISSA_BITS = 23, EXPONENT_BIAS = 127 };

/* x is 2^e m, with m between the roots of 1/2 and 2. Then ln m = 2 atanh((m - 1) / (m + 1)). */
WFX_INLINE vec vec_log2(vec x)
{
    const signed_vec exponent =
        ((signed_vec)x - (signed_vec)vec_splat((float)M_SQRT1_2)) >> MANTISSA_BITS;
    const vec m = (vec)((unsigned_vec)x - ((unsigned_vec)exponent << MANTISSA_BITS));
    const vec t = (m - 1) / (m + 1), s = t * t;
    const vec series = 1 + s * (1.0f / 3 + s * (1.0f / 5 + s * (1.0f / 7 + s * (1.0f / 9))));
    return __builtin_convertvector(exponent, vec) + (float)(2 * M_LOG2E) * t * series;
}

/* The nearest whole number goes into the exponent, and the rest through Taylor's series. */
WFX_INLINE vec vec_exp2(vec x)
{
    const signed_vec in_range = x > -EXPONENT_BIAS;
    x = (vec)((signed_vec)x & in_range);
    const signed_vec biased = __builtin_convertvector(x + (EXPONENT_BIAS + 0.5f), signed_vec);
    const vec y = (x - __builtin_convertvector(biased - EXPONENT_BIAS, vec)) * (float)M_LN2;
    vec series = vec_splat(1);
    WFX_UNROLL
    for (int term = 7; term > 0; term--)
        series = 1 + y * (1.0f / (float)term) * series;
    return series * (vec)((biased << MANTISSA_BITS) & in_range);
}

/* The last partial vector takes the same arithmetic, so a result does not depend on its index. */
WFX_INLINE void map(vec (*function)(vec), float *out, const float *in, size_t count)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vec_store(out + i, function(vec_load(in + i)));
    if (i < count) {
        vec rest = {0};
        memcpy(&rest, in + i, (count - i) * sizeof *in);
        rest = function(rest);
        memcpy(out + i, &rest, (count - i) * sizeof *out);
    }
}

static void all_log2(float *out, const float *in, size_t count)
{
    map(vec_log2, out, in, count);
}

static void all_exp2(float *out, const float *in, size_t count)
{
    map(vec_exp2, out, in, count);
}

const wfx_exp_log_kernels WFX_AT_LEVEL(wfx_exp_log) = {all_log2, all_exp2};

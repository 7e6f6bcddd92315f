/* For sources that the build compiles once per SIMD level, with WFX_LEVEL and WFX_LANES set.
 * They use the compiler's vector types and no intrinsics, so every level is the same code. */
#ifndef WFX_KERNELS_VECTOR_H
#define WFX_KERNELS_VECTOR_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The one symbol that such a source exports: WFX_AT_LEVEL(wfx_mix) is wfx_mix_avx2, say. */
#define WFX_AT_LEVEL(table) WFX_JOIN(table, WFX_LEVEL)
#define WFX_JOIN(table, level) WFX_JOIN_EXPANDED(table, level)
#define WFX_JOIN_EXPANDED(table, level) table##_##level

#define WFX_INLINE static inline __attribute__((always_inline))
#define WFX_UNROLL _Pragma("GCC unroll 16")

enum { LANES = WFX_LANES };

typedef float vec __attribute__((vector_size(WFX_LANES * sizeof(float)), may_alias));
typedef uint32_t unsigned_vec __attribute__((vector_size(sizeof(vec))));
typedef int32_t signed_vec __attribute__((vector_size(sizeof(vec))));

/* Any alignment. */
WFX_INLINE vec vec_load(const float *from)
{
    vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

/* For a vector that is used several times. With AVX, gcc would load it again for each use. */
WFX_INLINE vec vec_load_once(const float *from)
{
    vec value = vec_load(from);
#if defined(__AVX__)
    __asm__("" : "+v"(value));
#endif
    return value;
}

WFX_INLINE void vec_store(float *to, vec value)
{
    memcpy(to, &value, sizeof value);
}

WFX_INLINE vec vec_splat(float value)
{
    return value - (vec){0};
}

/* Each lane of `mask` is all ones or all zeros, as a comparison gives. */
WFX_INLINE vec vec_select(signed_vec mask, vec if_set, vec if_clear)
{
    return (vec)((mask & (signed_vec)if_set) | (~mask & (signed_vec)if_clear));
}

/* The sum of the lanes. */
WFX_INLINE float vec_sum(vec value)
{
    typedef float four_lanes __attribute__((vector_size(4 * sizeof(float))));
    four_lanes parts[LANES / 4];
    memcpy(parts, &value, sizeof value);
    WFX_UNROLL
    for (size_t i = 1; i < LANES / 4; i++)
        parts[0] += parts[i];
    return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
}

#endif

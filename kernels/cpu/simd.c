#include "kernels/cpu/simd.h"

#include <stddef.h>

const char *const wfx_simd_names[] = {"baseline", "avx2", "avx512", NULL};

static wfx_simd limit = WFX_SIMD_AVX512;

static wfx_simd processor_level(void)
{
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return WFX_SIMD_BASELINE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return WFX_SIMD_AVX512;
    return WFX_SIMD_AVX2;
#else
    return WFX_SIMD_BASELINE;
#endif
}

wfx_simd wfx_simd_level(void)
{
    const wfx_simd level = processor_level();
    return level < limit ? level : limit;
}

void wfx_simd_limit(wfx_simd level)
{
    limit = level;
}

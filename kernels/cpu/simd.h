/* Which instruction set the CPU kernels use, chosen at run time. */
#ifndef WFX_KERNELS_SIMD_H
#define WFX_KERNELS_SIMD_H

typedef enum wfx_simd {
    WFX_SIMD_BASELINE, /* SSE2 or NEON */
    WFX_SIMD_AVX2,     /* with FMA */
    WFX_SIMD_AVX512,
    WFX_SIMD_COUNT,
} wfx_simd;

/* Indexed by wfx_simd, and ending in NULL so that it can be a parameter's words. */
extern const char *const wfx_simd_names[WFX_SIMD_COUNT + 1];

/* The widest level that the processor has and the limit allows. */
wfx_simd wfx_simd_level(void);

/* Holds kernels that are chosen from now on to this level or below. [main-thread] */
void wfx_simd_limit(wfx_simd level);

/* Picks among the builds of one table: table_baseline, table_avx2 and table_avx512. */
#if defined(__x86_64__)
#define WFX_SIMD_PICK(table)                               \
    (wfx_simd_level() == WFX_SIMD_AVX512 ? &table##_avx512 \
     : wfx_simd_level() == WFX_SIMD_AVX2 ? &table##_avx2   \
                                         : &table##_baseline)
#else
#define WFX_SIMD_PICK(table) (&table##_baseline)
#endif

#endif

/* The plainest loops that reach a core's limits, built for each SIMD level as the kernels are. */
#ifndef WFX_TESTS_BENCH_PEAK_LOOPS_H
#define WFX_TESTS_BENCH_PEAK_LOOPS_H

#include <stddef.h>

/* Counts are multiples of this, and buffers are aligned to 64 bytes. */
enum { PEAK_STEP_FLOATS = 12 * 16 };

typedef struct peak_loops {
    /* Does `count` multiply-adds, on the first PEAK_STEP_FLOATS of `values` held in registers. */
    void (*multiply_add)(float *values, float factor, size_t count);

    /* Overwrites the first PEAK_STEP_FLOATS of `digest`, which depend on all of `from`. */
    void (*read)(float *digest, const float *from, size_t count);

    void (*copy)(float *to, const float *from, size_t count);
} peak_loops;

extern const peak_loops peak_loops_baseline, peak_loops_avx2, peak_loops_avx512;

#endif

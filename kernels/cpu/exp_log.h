/* Logarithms and powers of two, right to a few roundings. Any length or alignment. `out` may be
 * `in`, and otherwise does not overlap it. */
#ifndef WFX_KERNELS_EXP_LOG_H
#define WFX_KERNELS_EXP_LOG_H

#include <stddef.h>

typedef struct wfx_exp_log_kernels {
    /* Of numbers that are not negative. It gives -127 for 0, and 128 for infinity. */
    void (*log2)(float *out, const float *in, size_t count);

    /* Exact for whole numbers. It gives 0 from -127 down, and takes at most 127. */
    void (*exp2)(float *out, const float *in, size_t count);
} wfx_exp_log_kernels;

extern const wfx_exp_log_kernels wfx_exp_log_baseline, wfx_exp_log_avx2, wfx_exp_log_avx512;

#endif

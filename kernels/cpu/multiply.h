/* The multiply-accumulate of partitioned convolution, on the spectra of fft.h. */
#ifndef WFX_KERNELS_MULTIPLY_H
#define WFX_KERNELS_MULTIPLY_H

#include <stdbool.h>
#include <stddef.h>

/* sums[b] = the sum over p of filter[p] * inputs[b + p], for a range of bins. The filter's last
 * partition comes first: responses decay, and small terms are best added before large ones. */
typedef struct wfx_products {
    float *sums;                /* `blocks` spectra, `stride` floats apart */
    const float *filter;        /* `partitions` spectra, `stride` floats apart */
    const float *const *inputs; /* blocks + partitions - 1 spectra, oldest first */
    size_t stride;
    size_t blocks, partitions;
    size_t first_bin, bins; /* multiples of 64 */
    bool add;               /* to what the sums hold, instead of replacing it */
} wfx_products;

typedef struct wfx_multiply_kernels {
    void (*sum_products)(const wfx_products *products);
} wfx_multiply_kernels;

extern const wfx_multiply_kernels wfx_multiply_baseline, wfx_multiply_avx2, wfx_multiply_avx512;

#endif

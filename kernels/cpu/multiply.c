#include "kernels/cpu/multiply.h"

#include "kernels/cpu/complex.h"

enum {
    /* Blocks summed at once, in registers: enough to hide the latency of a multiply-add. */
    TILE_BLOCKS = LANES == 16 ? 8 : 4,
    LINE_FLOATS = 16,
    /* Dozens of spectra are read side by side, more than hardware prefetchers follow. */
    PREFETCH_FLOATS = 4 * LINE_FLOATS,
};

WFX_INLINE void sum_tile(const wfx_products *job, size_t at, size_t block, size_t tile_blocks)
{
    const float *const *inputs = job->inputs + block + job->partitions - 1;
    cvec sums[TILE_BLOCKS] = {0};

    /* Last partition first: responses decay, and small terms are best added before large ones. */
    for (size_t p = job->partitions; p-- > 0;) {
        const cvec taps = cvec_load((const cvec *)(job->filter + p * job->stride + at));
        WFX_UNROLL
        for (size_t b = 0; b < tile_blocks; b++)
            sums[b] = cvec_mul_add(sums[b], taps, cvec_load((const cvec *)((inputs - p)[b] + at)));
    }
    WFX_UNROLL
    for (size_t b = 0; b < tile_blocks; b++) {
        cvec *out = (cvec *)(job->sums + (block + b) * job->stride + at);
        cvec_store(out, job->add ? cvec_add(cvec_load(out), sums[b]) : sums[b]);
    }
}

WFX_INLINE void prefetch_line(const wfx_products *job, size_t at)
{
    for (size_t p = 0; p < job->partitions; p++)
        __builtin_prefetch(job->filter + p * job->stride + at);
    for (size_t i = 0; i < job->blocks + job->partitions - 1; i++)
        __builtin_prefetch(job->inputs[i] + at);
    for (size_t b = 0; b < job->blocks; b++)
        __builtin_prefetch(job->sums + b * job->stride + at, 1);
}

static void sum_products(const wfx_products *products)
{
    const wfx_products job = *products; /* a copy, which the sums cannot alias */
    const size_t end = 2 * (job.first_bin + job.bins);

    for (size_t at = 2 * job.first_bin; at < end; at += 2 * LANES) {
        for (size_t line = at; line < at + 2 * LANES; line += LINE_FLOATS)
            if (line % LINE_FLOATS == 0 && line + PREFETCH_FLOATS < end)
                prefetch_line(&job, line + PREFETCH_FLOATS);

        size_t block = 0;
        for (; block + TILE_BLOCKS <= job.blocks; block += TILE_BLOCKS)
            sum_tile(&job, at, block, TILE_BLOCKS);
        for (; block < job.blocks; block++)
            sum_tile(&job, at, block, 1);
    }
}

const wfx_multiply_kernels WFX_AT_LEVEL(wfx_multiply) = {sum_products};

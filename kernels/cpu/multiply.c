#include "kernels/cpu/multiply.h"

#include "kernels/cpu/complex.h"

enum {
    /* Blocks summed at once, in registers: enough to hide the latency of a multiply-add. */
    TILE_BLOCKS = LANES == 16 ? 8 : 4,
    /* Dozens of spectra are read side by side, more than hardware prefetchers follow. The
     * requests are spread among the arithmetic, because a burst of them stalls. */
    PREFETCH_FLOATS = 128,
    RUN_VECTORS = 4,
};

WFX_INLINE void prefetch_beyond(const float *at)
{
    cvec_prefetch((const cvec *)(at + PREFETCH_FLOATS), 1);
}

WFX_INLINE void sum_tile(const wfx_products *job, size_t at, size_t block, size_t tile_blocks)
{
    const float *const *inputs = job->inputs + block;
    cvec sums[TILE_BLOCKS] = {0};

    for (size_t p = 0; p < job->partitions; p++) {
        const cvec taps = cvec_load((const cvec *)(job->filter + p * job->stride + at));
        prefetch_beyond(job->filter + p * job->stride + at);
        prefetch_beyond(inputs[p] + at);
        WFX_UNROLL
        for (size_t b = 0; b < tile_blocks; b++)
            sums[b] =
                cvec_mul_add(sums[b], taps, cvec_load_once((const cvec *)(inputs[p + b] + at)));
    }
    WFX_UNROLL
    for (size_t b = 0; b < tile_blocks; b++) {
        cvec *out = (cvec *)(job->sums + (block + b) * job->stride + at);
        prefetch_beyond((inputs + job->partitions - 1)[b] + at);
        cvec_store(out, job->add ? cvec_add(cvec_load(out), sums[b]) : sums[b]);
    }
}

/* One block uses each spectrum once, so the tile runs along the bins and reads whole runs of them,
 * which hardware prefetchers follow unaided. */
WFX_INLINE void sum_run(const wfx_products *job, size_t at)
{
    cvec sums[RUN_VECTORS] = {0};
    for (size_t p = 0; p < job->partitions; p++) {
        const cvec *taps = (const cvec *)(job->filter + p * job->stride + at);
        const cvec *input = (const cvec *)(job->inputs[p] + at);
        WFX_UNROLL
        for (size_t i = 0; i < RUN_VECTORS; i++)
            sums[i] = cvec_mul_add(sums[i], cvec_load_once(taps + i), cvec_load_once(input + i));
    }
    cvec *out = (cvec *)(job->sums + at);
    WFX_UNROLL
    for (size_t i = 0; i < RUN_VECTORS; i++)
        cvec_store(out + i, job->add ? cvec_add(cvec_load(out + i), sums[i]) : sums[i]);
}

static void sum_products(const wfx_products *products)
{
    const wfx_products job = *products; /* a copy, which the sums cannot alias */
    const size_t end = 2 * (job.first_bin + job.bins);

    if (job.blocks == 1) {
        for (size_t at = 2 * job.first_bin; at < end; at += RUN_VECTORS * 2 * LANES)
            sum_run(&job, at);
        return;
    }
    for (size_t at = 2 * job.first_bin; at < end; at += 2 * LANES) {
        size_t block = 0;
        for (; block + TILE_BLOCKS <= job.blocks; block += TILE_BLOCKS)
            sum_tile(&job, at, block, TILE_BLOCKS);
        if (block + TILE_BLOCKS / 2 <= job.blocks) {
            sum_tile(&job, at, block, TILE_BLOCKS / 2);
            block += TILE_BLOCKS / 2;
        }
        for (; block < job.blocks; block++)
            sum_tile(&job, at, block, 1);
    }
}

const wfx_multiply_kernels WFX_AT_LEVEL(wfx_multiply) = {sum_products};

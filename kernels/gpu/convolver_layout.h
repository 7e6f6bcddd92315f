/* What the convolver's kernels and its host code must agree on. Valid in C, CUDA and OpenCL C. */
#ifndef WFX_KERNELS_GPU_CONVOLVER_LAYOUT_H
#define WFX_KERNELS_GPU_CONVOLVER_LAYOUT_H

enum {
    /* A group transforms FFT_POINTS complex points: one partition, or several small ones. */
    FFT_BITS = 12,
    FFT_POINTS = 1 << FFT_BITS,
    FFT_MIN_BITS = 6,

    /* A pass deals with this many bits of a point's index, in one thread's registers. */
    FFT_PASS_BITS = 4,
    FFT_RADIX = 1 << FFT_PASS_BITS,
    FFT_THREADS = FFT_POINTS / FFT_RADIX,

    /* multiply_tiles: a warp sums TILE_BINS bins of TILE_BLOCKS consecutive blocks. */
    TILE_BINS = 32,
    TILE_BLOCKS = 16,
    TILE_THREADS = 128,

    /* multiply_block: a group sums STREAM_BINS bins, and deals the partitions out to its warps. */
    STREAM_BINS = 64,
    STREAM_THREADS = 256,
};

/* One input through one response. Partitions that hold only delay are neither stored nor read. */
typedef struct __attribute__((aligned(16))) gpu_route {
    unsigned input;
    unsigned first_spectrum; /* in the buffer of responses */
    unsigned delay_blocks;
    unsigned partitions;
} gpu_route;

#endif

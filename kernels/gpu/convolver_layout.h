/* What the convolver's kernels and its host code must agree on. Valid in C, CUDA and OpenCL C. */
#ifndef WFX_KERNELS_GPU_CONVOLVER_LAYOUT_H
#define WFX_KERNELS_GPU_CONVOLVER_LAYOUT_H

enum {
    /* A group transforms FFT_POINTS complex points: one partition, or several small ones. */
    FFT_BITS = 12,
    FFT_POINTS = 1 << FFT_BITS,
    FFT_MIN_BITS = 6,

    /* A longer partition is cut into segments of FFT_POINTS. See convolver_segments.h. */
    MAX_SEGMENTS = 4,
    MAX_PARTITION_FRAMES = MAX_SEGMENTS * FFT_POINTS,

    /* A pass deals with this many bits of a point's index, in one thread's registers. */
    FFT_PASS_BITS = 4,
    FFT_RADIX = 1 << FFT_PASS_BITS,
    FFT_THREADS = FFT_POINTS / FFT_RADIX,

    /* multiply_tiles: a warp sums TILE_BINS bins of TILE_BLOCKS consecutive blocks. */
    TILE_BINS = 32,
    TILE_BLOCKS = 16,
    TILE_THREADS = 128,

    /* multiply_block and stagger_multiply: a group's warps share the sums of STREAM_BINS bins. */
    STREAM_BINS = 64,
    STREAM_THREADS = 256,

    /* The staggered kernels: their most tiers, and the rings of each input and output. */
    STAGGER_TIERS = 3,
    HISTORY_FRAMES = 4 * FFT_POINTS,
    PENDING_FRAMES = 2 * FFT_POINTS,
    PENDING_STRIDE = (STAGGER_TIERS - 1) * PENDING_FRAMES, /* a ring for each tier but the head */
};

/* A GPU has no instruction that divides. n / value is n * multiplier >> shift, for n below 2^31. */
typedef struct gpu_divisor {
    unsigned value, multiplier, shift;
} gpu_divisor;

/* One input through one response. Partitions that hold only delay are neither stored nor read. */
typedef struct __attribute__((aligned(16))) gpu_route {
    unsigned input;
    unsigned first_spectrum; /* in the buffer of responses */
    unsigned delay_blocks;
    unsigned partitions;
} gpu_route;

/* What one tier does in one step of the staggered convolver. */
typedef struct __attribute__((aligned(16))) gpu_share {
    unsigned bits;      /* its block has 1 << bits frames, */
    unsigned step_bits; /* which is 1 << step_bits steps */
    unsigned ring_slots;
    unsigned first_input, inputs;   /* to transform */
    unsigned first_run;             /* of STREAM_BINS sums, counted through all the outputs */
    unsigned first_output, outputs; /* whose sums are then complete */
} gpu_share;

#endif

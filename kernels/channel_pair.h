/* The channels that one stereo reverb reads and writes. Valid in C, CUDA and OpenCL C. */
#ifndef WFX_KERNELS_CHANNEL_PAIR_H
#define WFX_KERNELS_CHANNEL_PAIR_H

typedef struct channel_pair {
    unsigned inputs[2];    /* left and right; a lone channel feeds both */
    unsigned outputs[2];   /* likewise */
    unsigned output_count; /* 1 if only the left output is kept */
    unsigned silenced;     /* bit n is set if this pair also fills output n with silence */
} channel_pair;

#endif

/* What wavenet.cl and its host code must agree on.
 *
 * A quad is four of the network's channels, as a float4. Every signal is stored less the value that
 * it has in silence, so cleared memory is a network that has warmed up. */
#ifndef WFX_KERNELS_GPU_WAVENET_LAYOUT_H
#define WFX_KERNELS_GPU_WAVENET_LAYOUT_H

#define WAVENET_THREADS 32
/* A thread's tile of sums. */
#define WAVENET_THREAD_FRAMES 2
#define WAVENET_THREAD_QUADS 2
#define WAVENET_TILE_FRAMES 64 /* a group's */

#define WAVENET_SCAN_FRAMES 256 /* of the DC filter, to a group, and one to a thread */

/* A signal's past, by quad and then by frame. It has room for a slice in whole tiles too. */
typedef struct wavenet_ring {
    unsigned start; /* among an instance's quads */
    unsigned mask;  /* its frames, less 1 */
} wavenet_ring;

/* The rows that a step's weights begin with. Each is `padded_quads` long. */
enum { WAVENET_INPUT_WEIGHTS, WAVENET_BIASES, WAVENET_RESTS, WAVENET_ROWS };

/* A convolution of `from`, plus the input weights times the model's input. A plain step writes that
 * to `sums`. A layer adds its biases, applies its activation, takes away what that gives at rest,
 * and so has z, which goes to `sums`. Then `next` is `from` plus the mix of z.
 *
 * A matrix of four inputs and four outputs is four quads, one for each input. After the rows come
 * the convolution, as [output quad][tap][input quad], and the mix, as [output quad][padded quad].
 */
typedef struct wavenet_step {
    wavenet_ring from, sums, next;
    unsigned taps, dilation;
    unsigned input_quads, output_quads;
    unsigned padded_quads; /* the outputs, in whole tiles */
    unsigned weights, mix; /* where they start, in quads */
    unsigned is_layer, adds_to_sums, has_next;
    unsigned activation;
    float slope;
} wavenet_step;

#endif

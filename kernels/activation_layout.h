/* A WaveNet's activations, as the CPU and GPU kernels number them. */
#ifndef WFX_KERNELS_ACTIVATION_LAYOUT_H
#define WFX_KERNELS_ACTIVATION_LAYOUT_H

enum {
    ACTIVATION_LEAKY, /* x, or slope times x below 0; so also ReLU, and none at all */
    ACTIVATION_TANH,
    ACTIVATION_HARDTANH, /* x, held between -1 and 1 */
    ACTIVATION_SIGMOID,
    ACTIVATION_SILU,     /* x times its sigmoid */
    ACTIVATION_SOFTSIGN, /* x / (1 + |x|) */
};

#endif

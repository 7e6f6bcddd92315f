/* How a bank of modes lies in memory, for the CPU's kernel and the GPU's alike.
 *
 * A mode is a complex number z. In each frame z becomes pole * z + left + drive * right, where
 * left and right are the inputs, and each output gains its own multiple of the real part. A pole
 * rounded to float32 would slowly go out of tune, so z gains drift * z after every
 * MODAL_RUN_FRAMES frames of the stream, which undoes that. */
#ifndef WFX_KERNELS_GPU_MODAL_LAYOUT_H
#define WFX_KERNELS_GPU_MODAL_LAYOUT_H

enum {
    MODAL_TILE_MODES = 64,
    MODAL_RUN_FRAMES = 64,

    /* The GPU's "ring_few" gives each thread one mode, and "ring_many" this many. */
    MODAL_MANY = 8,
    MODAL_RING_THREADS = 128,
    /* A group of "gather" adds up this many frames: the fewest that fill a 32-byte sector. */
    MODAL_GATHER_FRAMES = 4,
};

/* A mode of all zeros is silent. */
typedef struct modal_tile {
    float pole_re[MODAL_TILE_MODES], pole_im[MODAL_TILE_MODES];
    float drive[MODAL_TILE_MODES];
    float left[MODAL_TILE_MODES], right[MODAL_TILE_MODES];
    float drift_re[MODAL_TILE_MODES], drift_im[MODAL_TILE_MODES];
} modal_tile;

typedef struct modal_state {
    float re[MODAL_TILE_MODES], im[MODAL_TILE_MODES];
} modal_state;

#endif

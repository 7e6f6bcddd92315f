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

    /* x and y of the left and right driver, and then of the left and right pickup. */
    MODAL_COORDINATES = 8,
};

/* A mode that moves less than this at both points, out of 1 at a crest, is left faint. */
#define MODAL_FAINT 0.05f
/* z is the mode's motion over the left driver's coupling, which saves a multiplication in every
 * frame. So that coupling is never less than this. */
#define MODAL_LEAST_DRIVE 1e-6f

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

/* What a tile needs for its decay and its points to change. */
typedef struct modal_glide {
    /* The pole without its damping, and what rounding took from that. */
    float turn_re[MODAL_TILE_MODES], turn_im[MODAL_TILE_MODES];
    float turn_error_re[MODAL_TILE_MODES], turn_error_im[MODAL_TILE_MODES];
    float band[MODAL_TILE_MODES];                      /* from -1, the low, to 1 */
    unsigned m[MODAL_TILE_MODES], n[MODAL_TILE_MODES]; /* half waves along x and y */
    float level[MODAL_TILE_MODES];
    float left_drive[MODAL_TILE_MODES]; /* never 0 */

    /* For a fade: the old points' multiples of the inputs and of z, less the new ones'. */
    float left_drive_gap[MODAL_TILE_MODES], right_drive_gap[MODAL_TILE_MODES];
    float left_gap[MODAL_TILE_MODES], right_gap[MODAL_TILE_MODES];
} modal_glide;

/* A mode loses damping * exp(|band| * the outer band's log) nepers in a frame. */
typedef struct modal_decay {
    float damping, low_log, high_log;
} modal_decay;

typedef struct modal_change {
    unsigned has_decay, has_points;
    modal_decay decay;
    unsigned phases[MODAL_COORDINATES]; /* in 2^-31 of the plate's side */
} modal_change;

#endif

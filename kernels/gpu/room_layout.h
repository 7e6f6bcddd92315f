/* What the room's kernels, on every back end, are told about one source and its two receivers.
 *
 * A subband is one octave band at one receiver. It has two trains of impulses. The specular train
 * holds the first images' steps in gain from this band to the next, and goes through a one-pole
 * low-pass; these sum to a clean impulse where the gains are equal. The scattered train holds the
 * later images, is joined by decaying noise, and goes through a steep band-pass; their signs differ
 * from band to band, so these sum in power. Every filter is causal. */
#ifndef WFX_KERNELS_GPU_ROOM_LAYOUT_H
#define WFX_KERNELS_GPU_ROOM_LAYOUT_H

#define ROOM_BANDS 8 /* octaves from 125 Hz */
#define ROOM_RECEIVERS 2
#define ROOM_SUBBANDS (ROOM_RECEIVERS * ROOM_BANDS)
#define ROOM_SINC_REACH 8   /* frames on each side of an image, under a Hann window */
#define ROOM_TILE_FRAMES 16 /* a GPU thread's run of frames is a multiple of this */

/* The band-pass is a high-pass and a low-pass, Butterworth filters of three sections each. Any
 * gentler, and a slow band would outlast a fast one in that band's own octave. */
#define ROOM_SECTIONS 6
#define ROOM_DAMPING(section) \
    ((section) % 3 == 0 ? 1.93185165f : (section) % 3 == 1 ? 1.41421356f : 0.51763809f)

/* A band that has died away rests here, far above the slow subnormal numbers. */
#define ROOM_QUIETEST 1e-18f

/* Turns a count into noise, in place; for one unsigned 32-bit number or a vector of them. */
#define ROOM_SCRAMBLE(bits)                          \
    ((bits) = ((bits) ^ (bits) >> 16) * 0x85EBCA6Bu, \
     (bits) = ((bits) ^ (bits) >> 13) * 0xC2B2AE35u, (bits) ^= (bits) >> 16)

/* One float could not hold a late arrival to -100 dB, so its whole frames are kept apart. */
typedef struct room_image {
    int frame;
    float fraction;     /* of a frame, from -0.5 to 0.5 */
    float gain;         /* for distance, and for the fade into the tail */
    float extra_metres; /* beyond the first reflection's path */
    unsigned int walls;
    unsigned int signs; /* a set bit inverts that band of a scattered image */
} room_image;

/* Losses are in nepers of amplitude. */
typedef struct room_subbands {
    float first_gain[ROOM_SUBBANDS]; /* after one wall and the first reflection's air */
    float wall_loss[ROOM_SUBBANDS];  /* at each further wall */
    float air_loss[ROOM_SUBBANDS];   /* in each extra metre */
    float tail_gain[ROOM_SUBBANDS];  /* at fade_start, of noise from -1 to 1 */
    float tail_loss[ROOM_SUBBANDS];  /* in each frame */
    unsigned int noise_key[ROOM_SUBBANDS];
    float lower_edge[ROOM_SUBBANDS], upper_edge[ROOM_SUBBANDS]; /* as tan(pi hz / rate) */
    float smoothing[ROOM_SUBBANDS]; /* the one-pole's g / (1 + g), where 1 passes everything */
} room_subbands;

typedef struct room_plan {
    room_subbands subbands;
    unsigned int image_starts[ROOM_RECEIVERS + 1]; /* each receiver's are in order of arrival */
    unsigned int specular_walls;                   /* an image behind more is scattered */
    unsigned int fade_start, fade_frames;          /* the tail's power rises in a straight line */
    unsigned int early_frames;                     /* of the trains */
    unsigned int settle_frames; /* after which the filters have forgotten; whole tiles */
    unsigned int frames;        /* of each receiver's response */
} room_plan;

#endif

/* What turn.cl and its host code must agree on. */
#ifndef WFX_KERNELS_TURN_LAYOUT_H
#define WFX_KERNELS_TURN_LAYOUT_H

enum { TURN_THREADS = 256, TURN_DEGREES = 360, TURN_EARS = 2, TURN_NO_RING = -1 };

/* Where an input's speaker stands. One with no ring sounds the same at every yaw. */
typedef struct turn_source {
    int ring;
    int azimuth; /* from 0 to 359 */
} turn_source;

#endif

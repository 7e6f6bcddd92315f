/* The shuffles with which the FFT goes on splitting once a polynomial fits inside one vector.
 * Each is a single instruction at every level. */
#ifndef WFX_KERNELS_LANES_H
#define WFX_KERNELS_LANES_H

#include "kernels/cpu/complex.h"

#define LANES_0_TO_3(f, n) f(0, n), f(1, n), f(2, n), f(3, n)
#define LANES_0_TO_7(f, n) LANES_0_TO_3(f, n), f(4, n), f(5, n), f(6, n), f(7, n)
#define LANES_0_TO_15(f, n) \
    LANES_0_TO_7(f, n), f(8, n), f(9, n), f(10, n), f(11, n), f(12, n), f(13, n), f(14, n), f(15, n)

#if WFX_LANES == 4
#define EACH_LANE LANES_0_TO_3
enum { LANE_STEPS = 2 };
#elif WFX_LANES == 8
#define EACH_LANE LANES_0_TO_7
enum { LANE_STEPS = 3 };
#else
#define EACH_LANE LANES_0_TO_15
enum { LANE_STEPS = 4 };
#endif

/* Lane l of the result is lane source(l, n) of a followed by b. */
#if defined(__clang__)
#define SHUFFLE(a, b, source, n) __builtin_shufflevector(a, b, EACH_LANE(source, n))
#else
#define SHUFFLE(a, b, source, n) __builtin_shuffle(a, b, (signed_vec){EACH_LANE(source, n)})
#endif

/* Runs of n lanes, from a and b in turn: the even-numbered runs of each, or the odd. */
#define EVEN_RUNS(l, n) ((l) & (n) ? LANES + (l) - (n) : (l))
#define ODD_RUNS(l, n) (EVEN_RUNS(l, n) + (n) % LANES)
/* Within every four lanes: a[n] b[n] a[n+1] b[n+1], and its inverse a[n] a[n+2] b[n] b[n+2]. */
#define ZIP(l, n) ((l) % 2 * LANES + (l) / 4 * 4 + (l) % 4 / 2 + (n))
#define UNZIP(l, n) ((l) % 4 / 2 * LANES + (l) / 4 * 4 + (l) % 2 * 2 + (n))

/* a and b hold polynomials of LANES >> step coefficients. Afterwards a has all their low halves,
 * and b the matching high halves. */
WFX_INLINE void vec_part(vec *a, vec *b, int step)
{
    const vec x = *a;
    const vec y = *b;
    const int half = LANES / 2 >> step;
    *a = half == 8   ? SHUFFLE(x, y, EVEN_RUNS, 8)
         : half == 4 ? SHUFFLE(x, y, EVEN_RUNS, 4)
                     : SHUFFLE(x, y, ZIP, 0);
    *b = half == 8   ? SHUFFLE(x, y, ODD_RUNS, 8)
         : half == 4 ? SHUFFLE(x, y, ODD_RUNS, 4)
                     : SHUFFLE(x, y, ZIP, 2);
}

/* Undoes vec_part(). */
WFX_INLINE void vec_rejoin(vec *a, vec *b, int step)
{
    const vec x = *a;
    const vec y = *b;
    if (LANES / 2 >> step >= 4) {
        vec_part(a, b, step);
    } else {
        *a = SHUFFLE(x, y, UNZIP, 0);
        *b = SHUFFLE(x, y, UNZIP, 1);
    }
}

WFX_INLINE void cvec_part(cvec *a, cvec *b, int step)
{
    vec_part(&a->re, &b->re, step);
    vec_part(&a->im, &b->im, step);
}

WFX_INLINE void cvec_rejoin(cvec *a, cvec *b, int step)
{
    vec_rejoin(&a->re, &b->re, step);
    vec_rejoin(&a->im, &b->im, step);
}

#endif

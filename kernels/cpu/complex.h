/* A vector of complex numbers: LANES real parts, then LANES imaginary ones. */
#ifndef WFX_KERNELS_COMPLEX_H
#define WFX_KERNELS_COMPLEX_H

#include "kernels/cpu/vector.h"

typedef struct __attribute__((may_alias)) cvec {
    vec re, im;
} cvec;

/* Half by half: a whole-struct copy would go through the stack in narrow moves. */
WFX_INLINE cvec cvec_load(const cvec *from)
{
    return (cvec){from->re, from->im};
}

WFX_INLINE cvec cvec_load_once(const cvec *from)
{
    return (cvec){vec_load_once((const float *)&from->re), vec_load_once((const float *)&from->im)};
}

WFX_INLINE void cvec_store(cvec *to, cvec value)
{
    to->re = value.re;
    to->im = value.im;
}

/* Asks for every cache line of `count` of them, which need not exist. */
WFX_INLINE void cvec_prefetch(const cvec *first, size_t count)
{
    enum { LINE_BYTES = 64 };
    for (size_t byte = 0; byte < count * sizeof *first; byte += LINE_BYTES)
        __builtin_prefetch((const char *)first + byte);
}

WFX_INLINE cvec cvec_add(cvec a, cvec b)
{
    return (cvec){a.re + b.re, a.im + b.im};
}

WFX_INLINE cvec cvec_sub(cvec a, cvec b)
{
    return (cvec){a.re - b.re, a.im - b.im};
}

/* a + ib */
WFX_INLINE cvec cvec_add_i(cvec a, cvec b)
{
    return (cvec){a.re - b.im, a.im + b.re};
}

/* a - ib */
WFX_INLINE cvec cvec_sub_i(cvec a, cvec b)
{
    return (cvec){a.re + b.im, a.im - b.re};
}

/* -i(a - b) */
WFX_INLINE cvec cvec_sub_over_i(cvec a, cvec b)
{
    return (cvec){a.im - b.im, b.re - a.re};
}

WFX_INLINE cvec cvec_mul(cvec a, cvec b)
{
    return (cvec){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* a times the conjugate of b */
WFX_INLINE cvec cvec_mul_conj(cvec a, cvec b)
{
    return (cvec){a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
}

/* sum + ab, ordered so that it is four fused operations */
WFX_INLINE cvec cvec_mul_add(cvec sum, cvec a, cvec b)
{
    return (cvec){sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
}

#endif

/* The arithmetic that every pass over a pair shares. */
#ifndef WFX_ANALYSIS_SUMS_H
#define WFX_ANALYSIS_SUMS_H

#include <stddef.h>

/* Several sums side by side, so that no addition waits for the last. */
static inline double wfx_dot(const double *a, const double *b, size_t count)
{
    enum { LANES = 8 };
    double lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sum += a[i] * b[i];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

#endif

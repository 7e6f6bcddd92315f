/* The modified Bessel function of order 0, from which Kaiser windows are made. */
#ifndef WFX_KERNELS_BESSEL_H
#define WFX_KERNELS_BESSEL_H

static inline double wfx_bessel_i0(double x)
{
    double sum = 1, term = 1;
    for (int k = 1; term > 1e-17 * sum; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

#endif

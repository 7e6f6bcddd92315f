#include "kernels/cpu/dft.h"

#include <math.h>

void wfx_dft_roots(double complex *roots, size_t size)
{
    for (size_t k = 0; k < size / 2; k++)
        roots[k] = cexp(-2 * M_PI * I * (double)k / (double)size);
}

static void reverse_bit_order(double complex *x, size_t size)
{
    for (size_t i = 1, reversed = 0; i < size; i++) {
        size_t bit = size / 2;
        for (; reversed & bit; bit /= 2)
            reversed ^= bit;
        reversed |= bit;
        if (i < reversed) {
            const double complex held = x[i];
            x[i] = x[reversed];
            x[reversed] = held;
        }
    }
}

void wfx_dft(double complex *x, size_t size, const double complex *roots)
{
    reverse_bit_order(x, size);
    for (size_t half = 1; half < size; half *= 2) {
        const size_t root_step = size / (2 * half);
        for (double complex *pair = x; pair < x + size; pair += 2 * half) {
            for (size_t k = 0; k < half; k++) {
                const double complex odd = pair[half + k] * roots[k * root_step];
                pair[half + k] = pair[k] - odd;
                pair[k] += odd;
            }
        }
    }
}

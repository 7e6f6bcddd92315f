#include "tests/live/tone_fit.h"

#include <complex.h>
#include <math.h>

enum { TERMS = 4, MOST_PASSES = 8 };

/* By Gauss-Jordan elimination; the solution is left in the last column. */
static void solve(double rows[TERMS][TERMS + 1])
{
    for (int pivot = 0; pivot < TERMS; pivot++) {
        for (int k = TERMS; k >= pivot; k--)
            rows[pivot][k] /= rows[pivot][pivot];
        for (int row = 0; row < TERMS; row++)
            for (int k = TERMS; row != pivot && k >= pivot; k--)
                rows[row][k] -= rows[row][pivot] * rows[pivot][k];
    }
}

/* Least squares on sin, cos, t sin and t cos. The last two tell the error in the frequency. */
static test_tone refine(const float *samples, size_t count, double radians)
{
    double rows[TERMS][TERMS + 1] = {0};
    const double complex turn = cexp(I * radians);
    double complex z = cexp(-I * radians * (double)count / 2);
    for (size_t i = 0; i < count; i++, z *= turn) {
        const double t = (double)i - (double)count / 2;
        const double terms[] = {cimag(z), creal(z), t * cimag(z), t * creal(z), samples[i]};
        for (int row = 0; row < TERMS; row++)
            for (int k = 0; k <= TERMS; k++)
                rows[row][k] += terms[row] * terms[k];
    }
    solve(rows);
    const double complex level = rows[0][TERMS] + I * rows[1][TERMS];
    const double complex slope = rows[2][TERMS] + I * rows[3][TERMS];
    return (test_tone){cabs(level), carg(level), radians + cimag(slope / level), NAN};
}

test_tone test_fit_tone(const float *samples, size_t count, double radians)
{
    test_tone tone = refine(samples, count, radians);
    for (int pass = 1; pass < MOST_PASSES && fabs(tone.radians - radians) * (double)count > 1e-3;
         pass++) {
        radians = tone.radians;
        tone = refine(samples, count, radians);
    }

    double residue = 0;
    const double complex turn = cexp(I * tone.radians);
    double complex z = tone.amplitude * cexp(I * (tone.phase - tone.radians * (double)count / 2));
    for (size_t i = 0; i < count; i++, z *= turn)
        residue += (samples[i] - cimag(z)) * (samples[i] - cimag(z));
    tone.thd_n_db = 10 * log10(2 * residue / (double)count / (tone.amplitude * tone.amplitude));
    return tone;
}

#include "tests/support/signals.h"

#include <math.h>
#include <stdlib.h>

static uint32_t next_bits(test_random *random)
{
    random->state = random->state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random->state >> 32);
}

uint32_t test_random_between(test_random *random, uint32_t low, uint32_t high)
{
    return low + (uint32_t)(next_bits(random) * ((uint64_t)high - low + 1) >> 32);
}

double test_random_sample(test_random *random)
{
    return (next_bits(random) >> 8) * 0x1p-23 - 1;
}

double *test_noise(test_random *random, size_t count)
{
    double *samples = calloc(count + 1, sizeof *samples);
    if (!samples)
        abort();
    for (size_t i = 0; i < count; i++)
        samples[i] = test_random_sample(random);
    return samples;
}

void test_add_convolution(double *out, size_t out_frames, const double *signal, size_t frames,
                          const double *taps, size_t tap_count)
{
    for (size_t tap = 0; tap < tap_count && tap < out_frames; tap++) {
        const size_t count = frames < out_frames - tap ? frames : out_frames - tap;
        /* Skipping zeros makes long, sparse responses cheap to test. */
        if (taps[tap] != 0)
            for (size_t frame = 0; frame < count; frame++)
                out[tap + frame] += taps[tap] * signal[frame];
    }
}

double test_residual_db(const double *got, const double *want, size_t count)
{
    double error = 0;
    double power = 0;
    for (size_t i = 0; i < count; i++) {
        error += (got[i] - want[i]) * (got[i] - want[i]);
        power += want[i] * want[i];
    }
    if (isnan(error))
        return INFINITY;
    return error == 0 ? -INFINITY : 10 * log10(error / power);
}

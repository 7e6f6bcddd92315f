/* Seeded signals, the textbook convolution and the residual, for every C test. */
#ifndef WFX_TESTS_SIGNALS_H
#define WFX_TESTS_SIGNALS_H

/* cmocka needs these first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <warpfx/status.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Fails with the message unless the call returns WFX_OK. */
#define expect_ok(call, err)                \
    do {                                    \
        if ((call) != WFX_OK)               \
            fail_msg("%s", (err)->message); \
    } while (0)

typedef struct test_random {
    uint64_t state; /* start it at any seed */
} test_random;

/* From low to high, both included. */
uint32_t test_random_between(test_random *random, uint32_t low, uint32_t high);

/* Uniform in [-1, 1), and exact in float32. */
double test_random_sample(test_random *random);

/* `count` such samples; free() them. */
double *test_noise(test_random *random, size_t count);

/* Adds the first `out_frames` of the convolution to `out`, by the definition. */
void test_add_convolution(double *out, size_t out_frames, const double *signal, size_t frames,
                          const double *taps, size_t tap_count);

/* The RMS of the difference over the RMS of `want`, in dB. NaN reads as +infinity. */
double test_residual_db(const double *got, const double *want, size_t count);

#endif
